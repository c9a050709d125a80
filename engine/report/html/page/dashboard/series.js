// Every series in one table, and one case's series in one chart.

function seriesGrid(rows, {withCase = true, ...options} = {}) {
  const isStale = r => runs[r.latest + 1]?.context === r.context;
  return grid(
    [
      withCase && column.id,
      withCase ? column.backend : {title: 'Back end', cell: r => [r.backend, flagBadges(r)]},
      machineColumn,
      {...column.time, title: 'Latest', hint: 'The time in its latest run'},
      figureColumn('noise', 'Noise', r => r.noise, spreadText, {hint: 'From run to run'}),
      figureColumn('change', 'Change', netChangeOf, changeText, {
        hint: 'Its level now, against its first',
      }),
      figureColumn('open', 'Open', openRatio, x => x && html('strong.bad', changeText(x)), {
        hint: 'Its slowdown that is neither fixed nor accepted',
      }),
      withCase && column.history,
      {
        title: 'Notes',
        kind: 'prose',
        has: r => r.status !== 'ok' || isStale(r),
        cell: r => [
          r.status !== 'ok' && [badge(r.status), ' ', r.reason],
          isStale(r) && html('div.faint', 'last in ', runLine(r.latest)),
        ],
      },
    ],
    rows,
    options,
  );
}

function seriesView() {
  return [
    html('h1', 'Cases'),
    filtered(results, rows => seriesGrid(rows, {first: 100, remembers: true})),
  ];
}

function pastCaseView(state) {
  const all = resultsById.get(state.get('case'));
  if (!all) return noSuch('case', state.get('case'), '#cases');
  const outcome = html('div.stack');
  const longest = Math.max(...all.map(r => historyOf(r).length));
  const plainly = words => words.map(word => [word, word]);
  const settings = [
    ['by', 'By', plainly(runs.some(run => run.commit) ? ['date', 'commit'] : ['date'])],
    ['last', 'Runs', [['', 'all'], ...[14, 30, 90, 365].filter(n => n < longest).map(n => [`${n}`, `latest ${n}`])]],
    ...[
      ['backend', 'Back end', distinct(all.map(r => r.backend))],
      ['on', 'Machine', distinct(all.map(r => r.machine))],
    ].map(([key, label, names]) => [key, label, [['', 'all'], ...plainly(names.length > 1 ? names : [])]]),
  ];
  /** The first choice stands for one that the address lacks, or has wrong. */
  const chosen = () =>
    Object.fromEntries(
      settings.map(([key, , options]) => [
        key,
        (options.find(([value]) => value === address().get(key)) ?? options[0])[0],
      ]),
    );

  function show() {
    const {by, last, backend, on} = chosen();
    const series = all.filter(r => (backend || r.backend) === r.backend && (on || r.machine) === r.machine);
    const changes = changeRows(series);
    const options = {latest: Number(last) || Infinity, height: 380, colourFor: r => colourOf(all.indexOf(r))};
    fill(
      outcome,
      timelineChart(series, by, options) ?? html('p.card.empty', 'It has no time in these runs.'),
      changes.length > 0 && section('Changes', changeGrid(changes, {withCase: false})),
      series.length > 0 && section('Now', seriesGrid(series, {withCase: false})),
      series.some(isOpen) &&
        section(
          'To accept what is open',
          series.filter(isOpen).map(r => command(`opbench history accept ${dashboard.options} ${r.accept}`)),
        ),
    );
  }

  show();
  return [
    html('h1.id', all[0].id),
    html(
      'div.controls',
      settings.map(([key, label, options]) => options.length > 1 && setting(key, label, options, chosen()[key], show)),
    ),
    outcome,
  ];
}
