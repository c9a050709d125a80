// One op's time and throughput against size.

const hasSize = r => isTimed(r) && r.bytes > 0;

function opsView(state) {
  const byOp = groupBy(results.filter(hasSize), r => r.op);
  const sizes = op => distinct(byOp.get(op).map(r => r.bytes)).length;
  const ops = [...byOp.keys()].sort(collator.compare);
  const outcome = html('div.stack');
  const chosen = byOp.has(state.get('op')) ? state.get('op') : mostBy(ops, sizes);
  const list = choice(
    'Op',
    ops.map(op => [op, `${op} (${counted(sizes(op), 'size')})`]),
    chosen,
    op => {
      history.replaceState(history.state, '', linkTo({op}));
      show(op);
    },
  );
  // The list stays where it is, so that arrow keys can leaf through the ops.
  const show = op =>
    fill(
      outcome,
      filtered(byOp.get(op), rows => [
        scalingCharts(rows),
        resultGrid(
          sortedBy(rows, r => r.bytes),
          {first: 25},
        ),
      ]),
    );
  show(chosen);
  return [html('div.heading', html('h1', 'Time and throughput against size'), list), outcome];
}

/** Names each result by what tells it from the others. `traitsOf` gives a list of words. */
function seriesOf(rows, traitsOf) {
  const all = rows.map(traitsOf);
  const varies = all[0].map((_, i) => all.some(traits => traits[i] !== all[0][i]));
  const nameOf = r =>
    traitsOf(r)
      .filter((trait, i) => varies[i] && trait)
      .join(', ') || r.backend;
  return sortedBy([...groupBy(rows, nameOf)], ([, members]) => -members.length).map(
    ([name, members], i) => ({
      name,
      members,
      colour: colourOf(i),
    }),
  );
}

/** The geometric mean at each size: several shapes may have the same one. */
function throughSizes(rows, sizeOf, heightOf) {
  const bySize = groupBy(
    rows.filter(r => heightOf(r) > 0),
    sizeOf,
  );
  return sortedBy(
    [...bySize].map(([x, alike]) => ({x, y: geometricMean(alike.map(heightOf))})),
    p => p.x,
  );
}

function scalingCharts(rows) {
  const series = seriesOf(rows, r => [
    r.backend,
    r.dtype,
    r.device,
    r.pass,
    threadsOf(r) > 1 ? `${threadsOf(r)} threads` : '',
    cacheOf(r),
    r.id.endsWith('/graph') ? 'graph' : '',
    r.machine,
  ]);
  const computes = rows.filter(isArithmetic).length > rows.length / 2;
  const unit = computes ? 'GFLOP/s' : 'GB/s';
  const work = r => (computes ? r.flops : r.bytes);
  const rate = r => rateOf(r, work(r));
  const lines = r => [
    `${bytesText(r.bytes)} at ${rateText(rate(r))} ${unit}`,
    r.limit != null && `${limitText(r.limit)} of the limit`,
  ];
  const layersOf = (heightOf, intervalOf) =>
    series.flatMap(({name, members, colour}) => [
      {colour, mark: 'line', points: throughSizes(members, work, heightOf)},
      {
        name,
        colour,
        mark: 'dots',
        points: members.map(r => ({
          ...pointOf(r, work(r), heightOf(r), () => lines(r)),
          interval: intervalOf(r),
        })),
      },
    ]);
  const limits =
    series.length > 3
      ? []
      : series.map(({members}, i) => ({
          name: i === 0 && 'the machine’s limit',
          colour: 'faint',
          mark: 'dashes',
          points: throughSizes(members, work, r => r.limit > 0 && rate(r) / r.limit),
        }));
  const x = computes
    ? {title: 'Operations in a call', log: 10, format: flopsText}
    : {title: 'Bytes moved in a call', log: 2, format: bytesText};
  return sideBySide(
    chart({
      title: 'Time',
      caption: 'Lower is better.',
      x,
      y: timeAxis('Time of a call'),
      height: 320,
      layers: layersOf(
        r => r.time,
        r => r.interval,
      ),
    }),
    chart({
      title: 'Throughput',
      caption: 'Higher is better.',
      x,
      y: {title: unit, log: 10, format: brief},
      height: 320,
      layers: [
        ...layersOf(rate, r => r.interval?.map(time => (rate(r) * r.time) / time)),
        ...limits,
      ],
    }),
  );
}
