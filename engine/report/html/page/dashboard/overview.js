// The dashboard's first page: what is open, and a card for each case.

const shownRuns = () =>
  sortedBy(
    [...runs.keys()].filter(place => !runs[place].isCut),
    place => -(startOf(place) + place / runs.length),
  );

/** Its latest level over its first. */
function netChangeOf(r) {
  if (r.netChange === undefined) {
    const levels = unpackFigures(r.history.levels).filter(level => level > 0);
    r.netChange = levels.length > 0 ? levels.at(-1) / levels[0] : null;
  }
  return r.netChange;
}

/** A case that has no time is worse off than any that has. */
const severityOf = r => (r.history.breakage ? 1e30 : (openRatio(r) ?? 0));

function overviewView() {
  const changes = changeRows(results);
  const open = changes.filter(({step}) => step.state === 'open');
  const shown = shownRuns();
  const tally = (name, state, tone) => {
    const count = changes.filter(({step}) => step.state === state).length;
    return [name, html(`a.${count > 0 ? tone : ''}`, {href: '#regressions'}, wholeText(count))];
  };
  const limit = `${brief(100 * dashboard.maxSlowdown, 3)}%`;
  return [
    html(
      `div.banner.${open.length > 0 ? 'bad' : 'good'}`,
      html(
        'h1',
        open.length > 0
          ? counted(open.length, 'open regression')
          : `No regression beyond ${limit} is open`,
      ),
      html(
        'p',
        'The history ends with ',
        runLine(shown[0]),
        '.',
        shown.length < 5 && ' So few runs can show only large changes.',
      ),
    ),
    tiles(
      ['Cases', html('a', {href: '#cases'}, wholeText(resultsById.size))],
      ['Runs', html('a', {href: '#runs'}, wholeText(shown.length))],
      tally('Open', 'open', 'bad'),
      tally('Accepted', 'accepted', ''),
      tally('Fixed', 'fixed', ''),
      tally('Faster', 'faster', 'good'),
    ),
    open.length > 0 && section('Open regressions', sharedNotes(open), changeGrid(open, {first: 5})),
    section('Cases', filtered(results, caseCards)),
  ];
}

/** Those with something open come first. */
function caseCards(rows) {
  const cases = sortedBy(
    [...groupBy(rows, r => r.id).values()],
    series => -Math.max(...series.map(severityOf)),
  );
  const cards = html('div.cards');
  const count = html('span.faint', {role: 'status'});
  const foot = html('div.controls', html('button', {type: 'button', onclick: show}, 'Show more'), count);
  function show() {
    cards.append(...cases.slice(cards.children.length, cards.children.length + 60).map(caseCard));
    count.textContent = `${wholeText(cards.children.length)} of ${counted(cases.length, 'case')}`;
    foot.hidden = cards.children.length === cases.length;
  }
  show();
  return [cards, foot];
}

function caseCard(series) {
  const most = 4;
  const row = r =>
    html(
      'div',
      html('p', html('span.faint', {title: contenderText(r)}, contenderText(r)), latestOf(r), trendOf(r)),
      html('div.stretch', sparkline(r, 264, 64)),
    );
  return html(
    `a.card.${series.some(isOpen) ? 'open' : ''}`,
    {href: linkToCase(series[0])},
    html('span.id', series[0].id, distinct(series.flatMap(r => r.flags)).map(word => [' ', badge(word, 'warning')])),
    sortedBy(series, r => -severityOf(r))
      .slice(0, most)
      .map(row),
    series.length > most && note(`and ${series.length - most} more`),
  );
}

const latestOf = r =>
  isTimed(r) ? html('span', timeText(r.time)) : badge(r.status, isOpen(r) ? 'bad' : 'faint', r.reason);

/** What is open, or else how its level has moved. */
function trendOf(r) {
  if (r.openSteps.length > 0) return html('strong.bad', {title: 'Open'}, changeText(openRatio(r)));
  const change = netChangeOf(r);
  return (
    Math.abs(Math.log(change ?? 1)) > Math.log1p(dashboard.maxSlowdown) &&
    html(`span.${change < 1 ? 'good' : 'warning'}`, {title: 'Since its first run'}, changeText(change))
  );
}
