// The first page: what is wrong, then what changed, then the sweep at a glance.

function summaryView() {
  const failures = results.filter(isFailure);
  // A case that broke is among the failures already.
  const tripped = results.filter(r => r.change?.trips && !isFailure(r));
  const stepped = results.filter(r => r.openSteps.length > 0 || isLost(r));
  const withVerdict = verdict =>
    results.filter(r => r.change?.verdict === verdict && !r.change.trips);
  const behind = results.filter(r => r.ratio?.verdict === 'slower');
  const glance = [
    changesChart(),
    ratiosChart(pairings()[0]),
    rooflineChart(roofGroups(results)[0]),
    limitsChart(),
  ];
  return [
    banner(behind),
    countTiles(),
    failures.length > 0 && section('Failures', failureGrid(failures)),
    findingSection(),
    commitSection(),
    changeSection('Regressions against the baseline', tripped, r => -(r.change.value ?? Infinity)),
    stepped.length > 0 && section('Open regressions in the history', stepGrid(stepped)),
    behind.length > 0 && section('Slower than the first back end', pairedGrid(behind)),
    sharedSection('Model totals', sections.model),
    glance.some(Boolean) && section('At a glance', sideBySide(glance.filter(Boolean).slice(0, 2))),
    baselineSections(),
    changeSection('Slower, but within the gate', withVerdict('slower'), r => -r.change.value),
    changeSection(
      'Beyond the gate, but inconclusive',
      withVerdict('inconclusive').filter(r => r.change.value > gateOf(r)),
      r => -r.change.value,
    ),
    changeSection('Faster than the baseline', withVerdict('faster'), r => r.change.value),
    sharedSection('Back end against back end', sections.means),
    sharedSection('Compile times', sections.compile),
    longestSection(),
    skipSection(),
  ];
}

const sharedSection = (title, list) => list?.length > 0 && section(title, blocks(list));

/** A failure's own finding is in the section above. */
function findingSection() {
  const others = findings.filter(({r, kind}) => kind !== r?.status);
  const columns = [
    {title: 'Kind', cell: ({kind}) => badge(kind, 'bad')},
    {title: 'Finding', kind: 'prose', cell: ({message}) => message},
  ];
  return others.length > 0 && section('Why it failed', grid(columns, others, {first: 10}));
}

/** One command for each range of commits that a finding came with. */
function commitSection() {
  const ranges = groupBy(
    findings.filter(({commits}) => commits),
    ({commits}) => commits,
  );
  const rangeLines = ([commits, [{bisect}]]) => [
    html('p', 'It came with one of the commits ', html('span.commit', commits), '.'),
    bisect && command(bisect),
  ];
  return ranges.size > 0 && section('Which commit', [...ranges].map(rangeLines));
}

function failureGrid(failures) {
  const cause = {
    title: 'Cause',
    kind: 'prose',
    cell: r => [r.reason, r.mismatch && html('div.faint', r.mismatch)],
  };
  return grid([column.id, column.sweep, column.backend, column.status, cause], failures, {
    first: 20,
  });
}

function longestSection() {
  const timed = results.filter(isTimed);
  return (
    timed.length > 0 &&
    section(
      'Longest times',
      resultGrid(
        sortedBy(timed, r => -r.time),
        {first: 5},
      ),
    )
  );
}

function skipSection() {
  const groups = [
    ...groupBy(
      results.filter(r => r.status === 'skipped' && r.findings.length === 0),
      r => r.reason,
    ).values(),
  ];
  return (
    groups.length > 0 &&
    section(
      'Skipped',
      grid(
        [
          {title: 'Reason', kind: 'prose', cell: ([r]) => r.reason},
          figureColumn(null, 'Results', group => group.length, wholeText),
          {
            title: 'Such as',
            kind: 'name',
            cell: ([r]) => [caseLink(r), hasBackends && ` on ${r.backend}`],
          },
        ],
        sortedBy(groups, group => -group.length),
      ),
    )
  );
}
