// The top of the summary: the outcome in a sentence, and the counts.

/** By a finding's kind. The other kinds are the statuses of failures. */
const findingNouns = new Map([
  ['slower', 'regression'],
  ['regression', 'regression'],
  ['shared', 'shared regression'],
  ['missing', 'missing result'],
  ['undecided', 'undecided comparison'],
  ['idle', 'empty sweep'],
  ['incomplete', 'unfinished part'],
  ['unwritten', 'unwritten output'],
]);

function banner(behind) {
  const flagged = word => results.filter(r => r.flags.includes(word)).length;
  const byNoun = groupBy(findings, ({kind}) => findingNouns.get(kind) ?? 'failure');
  const alarms = distinct(['failure', ...findingNouns.values()])
    .filter(noun => byNoun.has(noun))
    .map(noun => counted(distinct(byNoun.get(noun).map(one => one.r ?? one)).length, noun));
  const baselines = distinct(
    contexts.flatMap(({baseline}) =>
      baseline ? [`${baseline.name}, with a gate at ${brief(100 * baseline.maxSlowdown, 3)}%`] : [],
    ),
  );
  const isCompared = results.some(r => r.change?.value > 0);
  const inconclusive = results.filter(r => r.change?.verdict === 'inconclusive').length;
  const remarks = [
    baselines.length > 0 && `Compared with ${listed(baselines)}.`,
    inconclusive > 0 && `Too noisy to tell: ${counted(inconclusive, 'result')}.`,
    shiftRemark(),
    runs.length > 0 && `The history has ${counted(runs.length, 'run')}.`,
    flagged('unchecked') > 0 &&
      `Not checked against a reference: ${counted(flagged('unchecked'), 'result')}.`,
    flagged('beyond-limit') > 0 &&
      `Faster than the machine allows: ${counted(flagged('beyond-limit'), 'result')}.`,
  ].filter(Boolean);
  const [, tone, headline] = [
    [alarms.length > 0, 'bad', listed(alarms)],
    [results.length === 0, 'warning', 'There are no results'],
    [!results.some(r => r.status === 'ok'), 'warning', 'Nothing was timed'],
    [
      behind.length > 0,
      'warning',
      `No failures; ${counted(behind.length, 'result')} slower than the first back end`,
    ],
    [isCompared || runs.length > 1, 'good', 'No failures and no regressions'],
    [true, 'good', 'No failures'],
  ].find(([applies]) => applies);
  return html(
    `div.banner.${tone}`,
    html('h1', headline),
    remarks.length > 0 && html('p', remarks.join(' ')),
  );
}

/** What all cases share is easily missed, above all when it is left out of their changes. */
function shiftRemark() {
  const shift = mostBy(
    contexts.flatMap(({baseline}) => baseline?.shifts ?? []).filter(({cases}) => cases >= 3),
    ({median}) => Math.abs(median - 1),
  );
  if (!shift || Math.abs(shift.median - 1) < 0.01) return null;
  const removed =
    shift.removed === 1 ? '' : `; ${changeText(shift.removed)} is the machine’s, and is left out`;
  return `Cases on ${shift.backend} share a change of ${changeText(shift.median)}${removed}.`;
}

function countTiles() {
  const shows = groupBy(results.flatMap(showsOf), word => word);
  const tile = (name, status, tone) =>
    shows.has(status) && [
      name,
      html(`a.${tone}`, {href: linkTo({cases: '', status})}, wholeText(shows.get(status).length)),
    ];
  const verdicts = ['slower', 'faster', 'same', 'inconclusive', 'new'];
  const [kind, suffix] = results.some(r => r.change)
    ? ['baseline', '']
    : ['paired', ' when paired'];
  const noisy = results.filter(r => r.flags.includes('noisy')).length;
  const spreads = sortedBy(results.map(spreadOf).filter(Number.isFinite), spread => spread);
  return tiles(
    ['Cases', html('a', {href: '#cases'}, wholeText(resultsById.size))],
    tile(results.some(isTimed) ? 'Results timed' : 'Results checked', 'ok', ''),
    tile('Failed', 'any failure', 'bad'),
    tile('Skipped', 'skipped', ''),
    ...verdicts.map(verdict =>
      tile(capitalised(verdict) + suffix, `${kind}: ${verdict}`, tones.get(verdict) ?? ''),
    ),
    noisy > 0 && ['Noisy', html('a', {href: '#cases&flag=noisy'}, wholeText(noisy))],
    spreads.length > 0 && ['Median interval', `±${spreadText(spreads[spreads.length >> 1])}`],
  );
}
