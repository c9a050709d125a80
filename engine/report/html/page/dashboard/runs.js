// The history's runs, and what began in each.

const changesByRun = () => groupBy(changeRows(results), ({step}) => step.run);

function runsView() {
  const began = changesByRun();
  const tally = (key, title, tone, counts) => {
    const countOf = place => began.get(place)?.filter(({step}) => counts(step)).length || null;
    return figureColumn(key, title, countOf, count => count && html(`strong.${tone}`, wholeText(count)));
  };
  const words = (key, title, textOf, cell = textOf) => ({key, title, value: textOf, cell});
  return [
    html('h1', 'Runs'),
    grid(
      [
        words(
          'run',
          'Run',
          place => runs[place].number,
          place => html('a', {href: linkToRun(place)}, `Run ${runs[place].number}`),
        ),
        words('started', 'Started', place => runs[place].started),
        words('commit', 'Commit', place => runs[place].commit, commitLink),
        words('label', 'Label', place => runs[place].label),
        hasSweeps && words('machine', 'Machine', place => contexts[runs[place].context].machine),
        tally('slower', 'Slower', '', step => step.state !== 'faster'),
        tally('open', 'Still open', 'bad', step => step.state === 'open'),
        tally('faster', 'Faster', 'good', step => step.state === 'faster'),
        {
          title: 'What else changed',
          kind: 'prose',
          has: place => runs[place].differences,
          cell: place => runs[place].differences?.map(([what]) => what).join(', '),
        },
      ],
      shownRuns(),
      {first: 100, remembers: true},
    ),
  ];
}

function runView(state) {
  const place = runs.findIndex(run => String(run.number) === state.get('run'));
  if (place < 0) return noSuch('run', `run ${state.get('run')}`, '#runs');
  const {number, started, label, context, differences, changesUrl} = runs[place];
  const neighbour = other => runs[other]?.context === context && runLine(other);
  const began = changesByRun().get(place);
  const shown = text => text || html('span.faint', 'none');
  return [
    html('h1', `Run ${number}`),
    html(
      'div.card',
      facts([
        ['Commit', commitLink(place)],
        ['New commits', changesUrl && commitRange({before: place - 1, ended: place, url: changesUrl})],
        ['Label', label],
        ['Started', started],
        ['Machine', contexts[context].machine],
        ['Before it', neighbour(place - 1)],
        ['After it', neighbour(place + 1)],
      ]),
    ),
    section('What began in it', began ? [sharedNotes(began), changeGrid(began)] : note('No change.')),
    differences &&
      section(
        'What else differs from the run before',
        grid(
          ['What', 'Was', 'Now'].map((title, i) => ({title, kind: 'prose', cell: row => shown(row[i])})),
          differences,
        ),
      ),
  ];
}
