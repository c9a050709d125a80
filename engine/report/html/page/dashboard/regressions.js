// Every change that the history has found: those that are open, and then the rest.

/** Open ones are worst first, and the others latest first. */
function changeRows(series) {
  const rows = series.flatMap(r => changesOf(r).map(step => ({r, step})));
  const {open = [], closed = []} = Object.groupBy(rows, ({step}) =>
    step.state === 'open' ? 'open' : 'closed',
  );
  const worstFirst = some => sortedBy(some, ({step}) => -(step.ratio ?? 1e30));
  return [...worstFirst(open), ...sortedBy(worstFirst(closed), ({step}) => -startOf(step.run))];
}

const machineColumn = hasSweeps && {
  key: 'machine',
  title: 'Machine',
  value: r => r.machine,
  cell: r => r.machine,
};

function changeGrid(rows, {first = 25, remembers = false, withCase = true} = {}) {
  const ofSeries = one =>
    one && {
      ...one,
      value: one.value && (({r}) => one.value(r)),
      has: undefined,
      cell: ({r}) => one.cell(r),
    };
  const afterOf = ({step}) => (step.ratio ? step.from * step.ratio : null);
  return grid(
    [
      ...[withCase && column.id, column.backend, machineColumn].map(ofSeries),
      {
        key: 'change',
        title: 'Change',
        kind: 'number',
        value: ({step}) => step.ratio ?? 1e30,
        cell: ({r, step}) =>
          html(`strong.${stepTone(step)}`, {title: !step.ratio && r.reason}, changeText(step.ratio) || step.kind),
      },
      figureColumn('from', 'From', ({step}) => step.from, timeText, {minor: true}),
      figureColumn('to', 'To', afterOf, timeText, {minor: true}),
      {
        key: 'began',
        title: 'Began',
        value: ({step}) => startOf(step.run),
        cell: ({step}) =>
          html('a', {href: linkToRun(step.run), title: runText(step.run)}, runs[step.run].started.slice(0, 10)),
      },
      {title: 'Commits', has: ({step}) => commitRange(step), cell: ({step}) => commitRange(step)},
      {
        key: 'state',
        title: 'State',
        value: ({step}) => step.state,
        has: ({step}) => !withCase || step.state !== 'open' || step.kind === 'drift' || step.shared,
        cell: ({step}) => [
          badge(step.state, stepTone(step)),
          step.kind === 'drift' && badge('drift'),
          step.shared && badge('shared'),
        ],
      },
      ofSeries(withCase && column.history),
    ],
    rows,
    {first, remembers},
  );
}

/** What many cases did at once is one event, which their rows would hide. */
function sharedNotes(rows) {
  const shared = rows.filter(({step}) => step.shared);
  return [...groupBy(shared, ({r, step}) => `${step.run} ${r.backend}`).values()].map(alike => {
    const {r, step} = sortedBy(alike, row => row.step.ratio)[alike.length >> 1];
    return html(
      'p',
      `One ${step.kind} is shared by ${counted(alike.length, 'case')} on ${contenderText(r)} since `,
      runLine(step.run),
      `: ${changeText(step.ratio)} in the median.`,
    );
  });
}

function regressionsView() {
  const changed = results.filter(r => changesOf(r).length > 0);
  const draw = series => {
    const rows = changeRows(series);
    const open = rows.filter(({step}) => step.state === 'open');
    return [
      section(
        'Open',
        open.length > 0 ? [sharedNotes(open), changeGrid(open, {remembers: true})] : note('None.'),
      ),
      rows.length > open.length &&
        section('Accepted, fixed or faster', changeGrid(rows.slice(open.length))),
    ];
  };
  return [
    html('h1', 'Regressions'),
    changed.length > 0 ? filtered(changed, draw) : html('p.card.empty', 'No case has changed.'),
  ];
}
