// Arithmetic rate against intensity, under the roofs that the results give away.
//
// A result holds no probe's rate, only its own least time: the longer of its bytes over the
// bandwidth at its working set, and its operations over the peak. So each roof is inferred, and is
// drawn solid only where the results show which of the two set that time.

const onRoofline = r => isTimed(r) && r.bytes > 0 && r.flops > 0;
const intensityOf = r => r.flops / r.bytes;
const ceilingOf = r => r.flops / (r.limit * r.time);

/** Results that share a peak, with the largest group first. */
function roofGroups(rows) {
  const nameOf = r =>
    [
      r.machine,
      r.device,
      r.device === 'cpu' ? counted(threadsOf(r), 'thread') : '',
      r.device === 'cpu' ? (r.dtype === 'f64' ? 'f64' : '') : r.dtype,
    ]
      .filter(Boolean)
      .join(', ');
  return sortedBy(
    [...groupBy(rows.filter(onRoofline), nameOf)],
    ([, members]) => -members.length,
  ).map(([name, members]) => ({name, members}));
}

/** Unless it `isPeak`, the flat roof is the highest rate allowed to any case: the peak is no lower. */
function roofsOf(members) {
  const limited = members.filter(r => r.limit > 0);
  // Only the peak can allow two intensities the same rate.
  const sharePeak = (a, b) =>
    ceilingOf(a) < 1.0001 * ceilingOf(b) && Math.abs(intensityOf(a) / intensityOf(b) - 1) > 0.01;
  const peaks = [];
  const slopes = [];
  // Each sweep has its own probes, whose best rates creep up while it runs.
  for (const sweep of groupBy(limited, r => r.context).values()) {
    const ranked = sortedBy(sweep, r => -ceilingOf(r));
    const top = ranked.filter(r => ceilingOf(r) > 0.8 * ceilingOf(ranked[0]));
    peaks.push(...top.filter((r, i) => i > 0 && sharePeak(top[i - 1], r)).slice(0, 1));
    // The peak is no lower than the top, so memory is what holds the rest back.
    for (const r of ranked.slice(top.length))
      slopes.push({r, bandwidth: ceilingOf(r) / intensityOf(r)});
  }
  const [slowest, fastest] = [leastBy(slopes, s => s.bandwidth), mostBy(slopes, s => s.bandwidth)];
  return {
    flat: extent((peaks.length > 0 ? peaks : limited).map(ceilingOf))[1],
    isPeak: peaks.length > 0,
    slopes: [fastest, fastest?.bandwidth > 1.3 * slowest?.bandwidth && slowest].filter(Boolean),
  };
}

function rooflineChart(group, height) {
  if (!group) return null;
  const {flat, isPeak, slopes} = roofsOf(group.members);
  // Roofs reach past the cases, or they would have no length where all have one intensity.
  const [least, most] = extent(group.members.map(intensityOf));
  const slopeLayers = slopes.map(({r, bandwidth}, i) => ({
    name: `${rateText(bandwidth)} GB/s, on ${bytesText(r.bytes)}${cacheOf(r) && `, ${cacheOf(r)}`}`,
    colour: 'ink',
    mark: i === 0 ? 'line' : 'dashes',
    points: [Math.min(least, flat / bandwidth) / 2, flat / bandwidth].map(x => ({
      x,
      y: x * bandwidth,
    })),
  }));
  const ridge = isPeak && slopes.length > 0 ? flat / slopes[0].bandwidth : least / 2;
  const series = seriesOf(group.members, r => [r.backend, r.dtype]);
  return chart({
    title: 'Roofline',
    caption: `${group.name}. Bandwidth depends on the working set.`,
    height,
    x: {title: 'Operations a byte', log: 10, format: brief},
    y: {title: 'GFLOP/s', log: 10, format: brief},
    layers: [
      ...series.map(({name, members, colour}) => ({
        name,
        colour,
        mark: 'dots',
        points: members.map(r =>
          pointOf(r, intensityOf(r), r.flops / r.time, () => [
            `${rateText(r.flops / r.time)} GFLOP/s, ${rateText(r.bytes / r.time)} GB/s`,
            r.limit != null && `${limitText(r.limit)} of its own limit`,
          ]),
        ),
      })),
      ...slopeLayers,
      {
        name: `${rateText(flat)} GFLOP/s${isPeak ? '' : ', the highest limit of these cases'}`,
        colour: 'warning',
        mark: isPeak ? 'line' : 'dashes',
        points: [ridge, 2 * Math.max(ridge, most)].map(x => ({x, y: flat})),
      },
    ],
  });
}

function rooflineView() {
  return [
    html('h1', 'Roofline'),
    note(
      'Sloping roofs are the highest and lowest bandwidths measured for these cases, and the flat one is peak ',
      'arithmetic, or is dashed if the results do not establish the peak. A function such as exp counts as few ',
      'operations, and so lies far below. Cases that count none are left out.',
    ),
    filtered(results.filter(onRoofline), rows => [
      roofGroups(rows).map(group => rooflineChart(group, 440)),
      section('Furthest from their limits', resultGrid(sortedBy(rows, r => r.limit ?? Infinity))),
    ]),
  ];
}

function limitsChart() {
  const bins = groupBy(
    results.filter(r => r.limit >= 0),
    r => Math.min(20, Math.floor(20 * r.limit)),
  );
  return chart({
    title: "Share of this machine's limit",
    caption: 'The time that measured bandwidth and arithmetic allow, over the time taken.',
    x: {
      title: 'Share of the limit',
      format: x => `${brief(100 * x)}%${x < 1 ? '' : '+'}`,
      range: [0, 1.06],
    },
    y: {
      title: 'Results',
      whole: true,
      format: brief,
      range: [0, 1.1 * Math.max(...[...bins.values()].map(bin => bin.length))],
    },
    layers: [
      {
        mark: 'bars',
        colour: 'c0',
        points: [...bins].map(([bin, found]) => ({
          x: (bin + 0.5) / 20,
          from: bin / 20,
          to: (bin + 1) / 20,
          y: found.length,
          tip: () => [
            `${counted(found.length, 'result')} at ${5 * bin}% ${bin < 20 ? `to ${5 * bin + 5}%` : 'or more'}`,
          ],
        })),
      },
    ],
  });
}
