// The frame of the page, and which view is in it.

const reportViews = () => [
  ['summary', ['Summary', summaryView, true]],
  ['cases', ['Cases', casesView, results.length > 0]],
  ['op', ['Ops', opsView, results.some(hasSize)]],
  ['plot', ['Plot', plotView, plots.scopes.length > 0]],
  ['roofline', ['Roofline', rooflineView, results.some(onRoofline)]],
  ['backends', ['Back ends', backendsView, pairings().length > 0]],
  ['machine', ['Machine', machineView, contexts.length > 0]],
  ['case', [null, caseView, true]],
];

const dashboardViews = () => [
  ['summary', ['Overview', overviewView, true]],
  ['regressions', ['Regressions', regressionsView, true]],
  ['cases', ['Cases', seriesView, true]],
  ['runs', ['Runs', runsView, true]],
  ['case', [null, pastCaseView, true]],
  ['run', [null, runView, true]],
];

/** By the first key of the address: [title, view, whether it has anything to show]. */
const views = new Map(
  (dashboard ? dashboardViews() : reportViews()).filter(([, [, , isFilled]]) => isFilled),
);

function aboutText() {
  const few = (words, noun) =>
    distinct(words).length > 3 ? counted(distinct(words).length, noun) : listed(distinct(words));
  const backends = results.filter(r => r.status !== 'skipped').map(r => r.backend.split(':')[0]);
  const where = [
    few(backends, 'back end'),
    few(
      contexts.map(context => context.machine),
      'machine',
    ),
  ];
  return [
    where.filter(Boolean).join(' on '),
    contexts
      .map(context => context.started)
      .sort()
      .at(-1),
  ]
    .filter(Boolean)
    .join(' · ');
}

function showView() {
  const state = address();
  const [asked] = state.keys();
  const name = views.has(asked) ? asked : 'summary';
  const [title, view] = views.get(name);
  document.title = `${title ?? (name === 'run' ? 'Run ' : '') + state.get(name)} · opbench · ${aboutText()}`;
  fill(
    document.querySelector('nav'),
    [...views].map(
      ([key, [text]]) =>
        text && html('a', {href: `#${key}`, 'aria-current': key === name && 'page'}, text),
    ),
  );
  fill(document.querySelector('main'), view(state));
}

addEventListener('hashchange', () => {
  showView();
  document.querySelector('main').focus({preventScroll: true});
  // The browser restores the place of a page that has been seen.
  if (!history.state) scrollTo(0, 0);
  history.replaceState({seen: true}, '');
});

document.getElementById('theme').addEventListener('click', () => {
  const {style} = document.documentElement;
  const isDark = style.colorScheme
    ? style.colorScheme === 'dark'
    : matchMedia('(prefers-color-scheme: dark)').matches;
  style.colorScheme = isDark ? 'light' : 'dark';
});

fill(document.getElementById('about'), aboutText());
fill(document.querySelector('footer'), sharedSection('Flags', sections.flags));
showView();
history.replaceState({seen: true}, '');
