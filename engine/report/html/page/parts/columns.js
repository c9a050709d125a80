// How results look in tables.

const tones = new Map([
  ['wrong', 'bad'],
  ['failed', 'bad'],
  ['crashed', 'bad'],
  ['timeout', 'bad'],
  ['slower', 'bad'],
  ['broken', 'bad'],
  ['missing', 'bad'],
  ['faster', 'good'],
  ['ok', 'good'],
]);

const toneOf = word => tones.get(word) ?? 'faint';
const badge = (word, tone = toneOf(word), title = null) =>
  html(`span.badge.${tone}`, {title}, word);
const flagBadges = r =>
  r.flags.map(word => badge(word, 'warning', meaningOf.get(word).replaceAll('`', '')));
const caseLink = r => html('a.id', {href: linkToCase(r)}, r.id);

/** A slowdown that passes the gate is not an alarm. */
const changeTone = ({verdict, trips}) =>
  trips ? 'bad' : toneOf(verdict) === 'bad' ? 'warning' : toneOf(verdict);

function figureColumn(key, title, value, format, {hint, minor} = {}) {
  return {
    key,
    title,
    value,
    hint,
    kind: minor ? 'number.minor' : 'number',
    cell: row => format(value(row)),
  };
}

/** In the order of the table that has them all. */
const column = {
  // Flags stay with the id, so that no table can show a figure without them.
  id: {
    key: 'case',
    title: 'Case',
    kind: 'name',
    value: r => r.id,
    cell: r => [caseLink(r), flagBadges(r)],
  },
  sweep: hasSweeps && {
    key: 'sweep',
    title: 'Sweep',
    value: r => r.context,
    cell: r => html('a', {href: linkTo({machine: r.context + 1}), title: r.machine}, r.context + 1),
  },
  backend: hasBackends && {
    key: 'backend',
    title: 'Back end',
    value: r => r.backend,
    cell: r => r.backend,
  },
  time: figureColumn('time', 'Time', r => r.time, timeText, {
    hint: "Of one call; on a GPU, the device's",
  }),
  spread: figureColumn('spread', '±', spreadOf, spreadText, {
    hint: 'How far a rerun may differ, nine times in ten',
  }),
  host: figureColumn('host', 'Host', r => r.host, timeText, {
    hint: 'What queueing one call costs the host',
    minor: true,
  }),
  calls: figureColumn('calls', 'Calls', r => r.calls, wholeText, {
    hint: 'How often the model runs this case',
    minor: true,
  }),
  size: figureColumn('size', 'Size', r => r.bytes || null, bytesText, {
    hint: 'The bytes that one call moves',
    minor: true,
  }),
  bandwidth: figureColumn(
    'bandwidth',
    'GB/s',
    r => (isArithmetic(r) ? null : rateOf(r, r.bytes)),
    rateText,
    {minor: true},
  ),
  arithmetic: figureColumn(
    'arithmetic',
    'GFLOP/s',
    r => (isArithmetic(r) ? rateOf(r, r.flops) : null),
    rateText,
    {minor: true},
  ),
  limit: figureColumn(
    'limit',
    'Limit',
    r => r.limit,
    x => (x == null ? '' : [limitText(x), meter(x)]),
    {hint: "The time that this machine's measured limits allow, over the time taken", minor: true},
  ),
  ratio: {
    key: 'ratio',
    title: 'Ratio',
    kind: 'number',
    hint: "The time over the first back end's, from paired turns",
    value: r => r.ratio?.value,
    footnote: r => r.ratio?.footnote,
    cell: ({ratio}) =>
      ratio &&
      html(
        `span.${toneOf(ratio.verdict)}`,
        {title: `${ratio.verdict}, against ${ratio.to}`},
        ratioText(ratio.value) + markOf(ratio),
      ),
  },
  change: {
    key: 'change',
    title: 'Change',
    kind: 'number',
    hint: 'The time against the baseline',
    value: r => r.change?.value,
    footnote: r => r.change?.footnote,
    cell: ({change}) =>
      change &&
      html(
        `span.${changeTone(change)}`,
        {title: change.verdict},
        changeText(change.value) + markOf(change),
      ),
  },
  history: {title: 'History', kind: 'minor', has: r => r.history, cell: r => sparkline(r)},
  status: {
    key: 'status',
    title: 'Status',
    value: r =>
      outcomesOf(r)
        .map(([word]) => word)
        .join() || null,
    cell: r => outcomesOf(r).map(([word, tone]) => badge(word, tone, r.reason)),
  },
};

/** Whatever sets a result apart from "ok, and as before", as [word, tone]. */
function outcomesOf(r) {
  const outcomes = [];
  if (r.status !== 'ok' && r.change?.verdict !== 'missing')
    outcomes.push([r.status, toneOf(r.status)]);
  if (r.change && r.change.verdict !== 'same')
    outcomes.push([r.change.verdict, changeTone(r.change)]);
  if (r.openSteps.length > 0) outcomes.push(['open step', 'bad']);
  return outcomes;
}

/** The result that a paired ratio is to. */
const firstOf = r =>
  resultsById.get(r.id).find(sibling => sibling.context === r.context && sibling.backend === r.ratio.to);

function resultGrid(rows, options) {
  return grid(Object.values(column), rows, options);
}

/** Columns for a ratio with an interval and a verdict, drawn on a scale that all the rows share. */
function comparisonColumns(
  rows,
  comparisonOf,
  title,
  format,
  toneFor = ({verdict}) => toneOf(verdict),
) {
  const ratioOf = row => comparisonOf(row).value;
  const range = extent(
    [1, ...rows.flatMap(row => [ratioOf(row), ...(comparisonOf(row).interval ?? [])])].filter(
      x => x > 0,
    ),
  );
  return [
    {
      key: 'value',
      title,
      kind: 'number',
      value: ratioOf,
      cell: row => html(`strong.${toneFor(comparisonOf(row))}`, format(ratioOf(row))),
    },
    {
      title: 'Interval',
      kind: 'number.minor.faint',
      has: row => comparisonOf(row).interval,
      cell: row => rangeText(comparisonOf(row).interval, format),
    },
    {
      title: '',
      kind: 'minor',
      has: ratioOf,
      cell: row => whisker(comparisonOf(row), range, toneFor(comparisonOf(row))),
    },
    {
      key: 'verdict',
      title: 'Verdict',
      value: row => comparisonOf(row).verdict,
      footnote: row => comparisonOf(row).footnote,
      cell: row => badge(verdictText(comparisonOf(row)), toneFor(comparisonOf(row))),
    },
  ];
}
