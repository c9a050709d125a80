// What a history has to say, of the sweep and of one case.

function stepGrid(rows) {
  return grid(
    [
      column.id,
      column.sweep,
      column.backend,
      column.time,
      figureColumn('step', 'Step', openRatio, ratio => html('strong.bad', changeText(ratio))),
      {
        key: 'began',
        title: 'Began',
        kind: 'prose',
        value: r => (isLost(r) ? r.history.breakage.run : r.openSteps[0].run),
        cell: r => [
          r.openSteps.map(step =>
            html('div', runLine(step.run), step.kind === 'drift' && badge('drift')),
          ),
          isLost(r) && html('div', runLine(r.history.breakage.run), badge('missing')),
        ],
      },
      column.history,
    ],
    sortedBy(rows, r => -(openRatio(r) ?? Infinity)),
  );
}

function stepsOfCase(r) {
  return grid(
    [
      {title: 'Step began', kind: 'prose', cell: step => runLine(step.run)},
      {title: 'Commits', has: commitRange, cell: commitRange},
      figureColumn(null, 'Change', step => step.ratio, changeText),
      {title: 'Kind', cell: step => step.kind},
      {title: 'State', cell: step => badge(step.state, stepTone(step))},
    ],
    r.history.steps,
  );
}
