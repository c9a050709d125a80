// Back end against back end.

/**
 * Each result beside the one that it is compared with, by pair of back ends, most cases first.
 * Back ends that took no turns together, but ran on one machine, get the quotient of their times.
 */
function pairings() {
  const pairs = [...resultsById.values()].flatMap(siblings => {
    const timed = siblings.filter(isTimed);
    return timed.flatMap(r => {
      const first = r.ratio ? firstOf(r) : timed.find(other => other.machine === r.machine);
      if (!first?.time || first.backend === r.backend || (!r.ratio && first.context === r.context))
        return [];
      const ratio = r.ratio ?? {value: r.time / first.time, verdict: 'unpaired'};
      return ratio.value > 0 ? [{r, first, ratio}] : [];
    });
  });
  // Compile times are of another order, and would swamp a mean.
  const nameOf = ({r, first}) =>
    `${r.backend} against ${first.backend}` +
    `${r.pass === 'compile' ? ', compile' : ''}${r.ratio ? '' : ', unpaired'}`;
  return sortedBy([...groupBy(pairs, nameOf)], ([, members]) => -members.length).map(
    ([name, members]) => ({name, members}),
  );
}

/** Dots in a layer for each verdict. Each point has its `verdict`. */
function verdictLayers(points) {
  const colours = {same: 'c0', unpaired: 'c0', inconclusive: 'faint', faster: 'good', slower: 'bad'};
  return Object.entries(colours).map(([name, colour]) => ({
    name,
    colour,
    mark: 'dots',
    points: points.filter(p => p.verdict === name),
  }));
}

function pairLayers(pairs, place) {
  return verdictLayers(
    pairs.map((pair, rank) => ({
      ...pointOf(pair.r, 0, 0, () => [
        [`${contenderText(pair.first)}: ${timeText(pair.first.time)}`, flagBadges(pair.first)],
        `${verdictText(pair.ratio)}: ${ratioText(pair.ratio.value)}`,
        footnoteText(pair.ratio.footnote),
      ]),
      ...place(pair, rank),
      verdict: pair.ratio.verdict,
    })),
  );
}

function ratiosChart(pairing) {
  if (!pairing) return null;
  const {r, first} = pairing.members[0];
  return chart({
    title: pairing.name,
    caption: `Below 1, ${r.backend} is faster.`,
    x: {title: 'Cases, by ratio', whole: true, format: rank => (rank > 0 ? brief(rank) : '')},
    y: {title: `Time over ${first.backend}’s`, log: 10, format: brief, include: [1]},
    guides: levelAt(1),
    layers: pairLayers(
      sortedBy(pairing.members, pair => pair.ratio.value),
      ({ratio}, rank) => ({x: rank + 1, y: ratio.value, interval: ratio.interval}),
    ),
  });
}

function timesChart({members}) {
  const {r, first} = members[0];
  const include = extent(members.flatMap(pair => [pair.r.time, pair.first.time]));
  return chart({
    title: 'Time against time',
    caption: `Below the diagonal, ${r.backend} is faster.`,
    x: {...timeAxis(first.backend), include},
    y: {...timeAxis(r.backend), include},
    guides: (x, y) =>
      svg('path.dashes.faint', {d: pathThrough(x.range.map(time => [x.at(time), y.at(time)]))}),
    layers: pairLayers(members, pair => ({x: pair.first.time, y: pair.r.time})),
  });
}

function timesGrid(pairs) {
  const {r, first} = pairs[0];
  const timeColumn = (key, title, resultOf) => ({
    key,
    title,
    kind: 'number',
    value: pair => resultOf(pair).time,
    cell: pair => [flagBadges(resultOf(pair)), ' ', timeText(resultOf(pair).time)],
  });
  return grid(
    [
      {
        key: 'case',
        title: 'Case',
        kind: 'name',
        value: pair => pair.r.id,
        cell: pair => caseLink(pair.r),
      },
      timeColumn('first', first.backend, pair => pair.first),
      timeColumn('time', r.backend, pair => pair.r),
      comparisonColumns(pairs, pair => pair.ratio, 'Ratio', ratioText),
    ].flat(),
    sortedBy(pairs, pair => -pair.ratio.value),
    {first: 25, remembers: true},
  );
}

function pairingParts({name, members}) {
  const pairOf = new Map(members.map(pair => [pair.r, pair]));
  return filtered([...pairOf.keys()], rows => {
    const pairs = rows.map(r => pairOf.get(r));
    const mean = geometricMean(pairs.map(pair => pair.ratio.value));
    const verdicts = groupBy(pairs, pair => pair.ratio.verdict);
    return [
      !rows[0].ratio &&
        note(
          'These ran in different sweeps, so a ratio is only the quotient of two times, and ',
          'includes whatever the machine did in between. Name both in --backend to pair them.',
        ),
      tiles(
        ['Geometric mean', ratioText(mean)],
        ['Speed', `${withDigits(1 / mean, mean > 1 ? 2 : 3)}×`],
        ...['faster', 'same', 'slower', 'inconclusive'].map(verdict => [
          capitalised(verdict),
          wholeText(verdicts.get(verdict)?.length),
        ]),
      ),
      sideBySide(ratiosChart({name, members: pairs}), timesChart({members: pairs})),
      timesGrid(pairs),
    ];
  });
}

function backendsView(state) {
  const all = pairings();
  const named = name => all.find(pairing => pairing.name === name) ?? all[0];
  const outcome = html('div.stack', pairingParts(named(state.get('backends'))));
  const list = choice(
    'Back ends',
    all.map(({name}) => [name, name]),
    state.get('backends'),
    name => {
      history.replaceState(history.state, '', linkTo({backends: name}));
      fill(outcome, pairingParts(named(name)));
    },
  );
  return [
    html('div.heading', html('h1', 'Back end against back end'), list),
    outcome,
    all.length > 1 && sharedSection('Every pair', sections.means),
    sharedSection('Best knobs', sections.knobs),
  ];
}

function pairedGrid(rows) {
  return grid(
    [
      column.id,
      column.sweep,
      column.backend,
      {
        title: 'Against',
        cell: r => [html('span', r.ratio.to), firstOf(r) && flagBadges(firstOf(r))],
      },
      column.time,
      comparisonColumns(rows, r => r.ratio, 'Ratio', ratioText),
    ].flat(),
    sortedBy(rows, r => -r.ratio.value),
    {first: 6},
  );
}
