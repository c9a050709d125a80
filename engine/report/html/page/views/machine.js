// Where and how each sweep ran.

function machineView(state) {
  const context = contexts[state.get('machine') - 1] ?? contexts[0];
  const counts = groupBy(results, r => r.context);
  const factOf = ([name, value]) => [
    name,
    value === 'null'
      ? html('span.faint', 'none')
      : (name.endsWith('_bytes') && bytesText(Number(value))) || value,
  ];
  return [
    html('h1', context.machine),
    note([context.started, `opbench ${context.opbench}`].filter(Boolean).join(', ')),
    hasSweeps &&
      grid(
        [
          {
            title: 'Sweep',
            cell: place =>
              html(
                'a',
                {
                  href: linkTo({machine: place + 1}),
                  'aria-current': contexts[place] === context && 'page',
                },
                `Sweep ${place + 1}`,
              ),
          },
          {title: 'Machine', kind: 'prose', cell: place => contexts[place].machine},
          {title: 'Started', cell: place => contexts[place].started},
          figureColumn(null, 'Results', place => counts.get(place)?.length ?? 0, wholeText),
        ],
        [...contexts.keys()],
      ),
    sideBySide(
      context.parts.map(([title, values]) =>
        html('div.card', html('h3', title), facts(values.map(factOf))),
      ),
    ),
  ];
}
