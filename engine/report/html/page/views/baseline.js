// What a baseline has to say.

const gateOf = r => 1 + contexts[r.context].baseline?.maxSlowdown;

function changeSection(title, rows, rank) {
  if (rows.length === 0) return null;
  return section(
    title,
    grid(
      [
        column.id,
        column.sweep,
        column.backend,
        figureColumn('was', 'Was', r => r.change.was, timeText, {minor: true}),
        {...column.time, title: 'Now'},
        comparisonColumns(rows, r => r.change, 'Change', changeText, changeTone),
        column.history,
      ].flat(),
      sortedBy(rows, rank),
    ),
  );
}

function changesChart() {
  const compared = results.filter(r => r.change?.value > 0);
  const gates = distinct(compared.map(gateOf));
  return chart({
    title: 'Change against the baseline',
    caption: 'Each dot is a result. The red line is the gate.',
    x: timeAxis('Time'),
    y: {
      title: 'Change in time',
      log: 10,
      format: ratio => changeText(ratio).replace('.0', ''),
      include: [1, ...gates],
    },
    guides: (x, y) => [levelAt(1)(x, y), gates.map(gate => levelAt(gate, 'dashes.bad')(x, y))],
    layers: verdictLayers(
      compared.map(r => ({
        ...pointOf(r, r.time, r.change.value, () => [
          `${r.change.verdict}: ${changeText(r.change.value)}`,
          rangeText(r.change.interval, changeText),
        ]),
        verdict: r.change.verdict,
      })),
    ),
  });
}

/** Shards of one sweep share their baseline, and so a section. */
function baselineSections() {
  const compared = contexts
    .map((context, place) => ({...context.baseline, place}))
    .filter(({shifts}) => shifts);
  return [...groupBy(compared, ({name}) => name)].map(([name, baselines]) => {
    const shifts = baselines.flatMap(({shifts, place}) => shifts.map(shift => ({...shift, place})));
    const differences = [
      ...groupBy(
        baselines.flatMap(b => b.differences),
        JSON.stringify,
      ).values(),
    ].map(([one]) => one);
    return section(
      `Since the baseline, ${[name, baselines[0].started].filter(Boolean).join(' of ')}`,
      shifts.length > 0 && [
        note(
          'What all cases share. The fixed loop is the same in every build, so its change is the machine’s. ',
          'That part is left out of each case’s change, which therefore need not be the quotient of its times.',
        ),
        grid(
          [
            hasSweeps && {title: 'Sweep', cell: shift => shift.place + 1},
            {title: 'Back end', cell: shift => shift.backend},
            figureColumn(null, 'Cases', shift => shift.cases, wholeText),
            figureColumn(null, 'Median change', shift => shift.median, changeText),
            figureColumn(null, 'Fixed loop', shift => shift.pace, changeText),
            figureColumn(null, 'Left out', shift => shift.removed, changeText),
          ],
          shifts,
        ),
      ],
      differences.length === 0
        ? note('The machine, the build and the settings are as they were.')
        : grid(
            [
              {title: 'What differs', cell: ([what]) => what},
              {title: 'Was', kind: 'prose', cell: ([, [was]]) => was || 'none'},
              {title: 'Now', kind: 'prose', cell: ([, [, now]]) => now || 'none'},
            ],
            differences,
          ),
    );
  });
}
