// How a history's runs, commits and steps are named and linked. The engine has vetted every `url`.

const stepTones = {open: 'bad', accepted: 'warning', faster: 'good', fixed: 'faint'};
const stepTone = step => stepTones[step.state];

const hashLink = (text, url) =>
  text && (url ? html('a.commit', {href: url, rel: 'noreferrer'}, text) : html('span.commit', text));
const commitLink = place => hashLink(runs[place].commit, runs[place].url);
const linkToRun = place => linkTo({run: runs[place].number});

/** `runText`, with links. */
function runLine(place) {
  const {number, label, started} = runs[place];
  return html(
    'span',
    dashboard ? html('a', {href: linkToRun(place)}, `run ${number}`) : `run ${number}`,
    ' (',
    [commitLink(place), label].map(name => name && [name, ', ']),
    `${started})`,
  );
}

/** The commits that may have made a step. With one commit on both sides, something else did. */
function commitRange({before, ended, run, url}) {
  const [from, to] = [runs[before]?.commit, runs[ended ?? run].commit];
  if (!from || !to) return commitLink(ended ?? run);
  if (from === to) return [commitLink(ended), html('span.faint', ' as before')];
  return hashLink(`${from}…${to}`, url);
}
