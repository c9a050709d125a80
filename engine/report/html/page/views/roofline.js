// Arithmetic rate against intensity, under the roofs that the results give away.
//
// A result holds no probe's rate, only its own least time: the longer of its bytes over the
// bandwidth at its working set, and its operations over the peak. So each roof is inferred, and is
// drawn only where the results show which of the two set that time.

const onRoofline = r => isTimed(r) && r.bytes > 0 && r.flops > 0;
const intensityOf = r => r.flops / r.bytes;
const allowedRate = (r, work) => work / (r.limit * r.time);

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

function roofsOf(members) {
  const peaks = [];
  const memoryBound = [];
  // Each sweep has its own probes, whose best rates creep up while it runs.
  for (const sweep of groupBy(
    members.filter(r => r.limit > 0),
    r => r.context,
  ).values()) {
    const ranked = sortedBy(sweep, r => -allowedRate(r, r.flops));
    const highest = allowedRate(ranked[0], ranked[0].flops);
    const isNearTop = r => allowedRate(r, r.flops) > 0.8 * highest;
    // The peak is no lower than `highest`, so memory is what holds these back.
    memoryBound.push(ranked.filter(r => !isNearTop(r)));
    // Only the peak can allow two intensities the same rate.
    const onPeak = ranked
      .filter(isNearTop)
      .find(
        (r, i, top) =>
          i > 0 &&
          allowedRate(top[i - 1], top[i - 1].flops) < 1.0001 * allowedRate(r, r.flops) &&
          Math.abs(intensityOf(top[i - 1]) / intensityOf(r) - 1) > 0.01,
      );
    if (onPeak) peaks.push(allowedRate(onPeak, onPeak.flops));
  }
  const slopes = memoryBound.flat().map(r => ({r, bandwidth: allowedRate(r, r.bytes)}));
  const [slowest, fastest] = [leastBy(slopes, s => s.bandwidth), mostBy(slopes, s => s.bandwidth)];
  return {
    peak: mostBy(peaks, peak => peak),
    slopes: !fastest
      ? []
      : fastest.bandwidth > 1.3 * slowest.bandwidth
        ? [fastest, slowest]
        : [fastest],
  };
}

function rooflineChart(group, height) {
  if (!group) return null;
  const {peak, slopes} = roofsOf(group.members);
  const [least, most] = extent(group.members.map(intensityOf));
  const roofLayers = slopes.map(({r, bandwidth}, i) => {
    const end = peak ? peak / bandwidth : most;
    return {
      name: `${rateText(bandwidth)} GB/s, on ${bytesText(r.bytes)}${cacheOf(r) && `, ${cacheOf(r)}`}`,
      colour: 'ink',
      mark: i === 0 ? 'line' : 'dashes',
      points: [Math.min(least, end), end].map(x => ({x, y: x * bandwidth})),
    };
  });
  const ridge = slopes.length > 0 ? peak / slopes[0].bandwidth : least;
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
      ...roofLayers,
      peak && {
        name: `${rateText(peak)} GFLOP/s`,
        colour: 'warning',
        mark: 'line',
        points: [ridge, Math.max(ridge, most)].map(x => ({x, y: peak})),
      },
    ],
  });
}

function rooflineView() {
  return [
    html('h1', 'Roofline'),
    note(
      'Sloping roofs are the highest and lowest bandwidths measured for these cases, and the flat one is peak ',
      'arithmetic. A roof is drawn only where the results establish it. A function such as exp counts as few ',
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
