// The page's data, and what follows from it. html.cpp writes a report's. dashboard.cpp writes a
// history's, in which a result is a series with its latest figures, and a context is a machine.

const [{contexts, runs, meanings, dashboard, plots, sections = {}, otherFindings = []}, ...results] =
  JSON.parse(document.getElementById('data').textContent);

const hasSweeps = contexts.length > 1;
const hasBackends = results.some(r => r.backend !== results[0].backend);
const meaningOf = new Map(meanings);
const resultsById = groupBy(results, r => r.id);

for (const r of results) {
  r.tags ??= [];
  r.flags ??= [];
  r.findings ??= [];
  r.machine = contexts[r.context].machine;
  r.openSteps = r.history?.steps.filter(step => step.state === 'open') ?? [];
}

/** Every reason why the command failed. The page shows these, and judges nothing itself. */
const findings = [...otherFindings, ...results.flatMap(r => r.findings.map(one => ({...one, r})))];

/** A Map, since keys are users' text. */
function groupBy(items, keyOf) {
  const groups = new Map();
  for (const item of items) {
    const key = keyOf(item);
    if (!groups.has(key)) groups.set(key, []);
    groups.get(key).push(item);
  }
  return groups;
}

const distinct = items => [...new Set(items)];
const sum = values => values.reduce((a, b) => a + b, 0);
const geometricMean = values => Math.exp(sum(values.map(Math.log)) / values.length);
const sortedBy = (items, keyOf) => items.toSorted((a, b) => keyOf(a) - keyOf(b));
const mostBy = (items, keyOf) =>
  items.reduce((a, b) => (keyOf(b) > keyOf(a) ? b : a), items[0]);
const leastBy = (items, keyOf) => mostBy(items, item => -keyOf(item));
const extent = values => [leastBy(values, x => x), mostBy(values, x => x)];

const isTimed = r => r.time > 0;
const isFailure = r => r.status !== 'ok' && r.status !== 'skipped';
const isArithmetic = r => r.flops > r.bytes;
const threadsOf = r => Number(r.id.match(/\/threads=(\d+)/)?.[1] ?? 1);
const rateOf = (r, work) => (isTimed(r) && work > 0 ? work / r.time : null);
const isLost = r => r.status === 'skipped' && r.history?.breakage?.kind === 'missing';
/** Its steps, and the run in which it broke or went missing if it still has no time. */
const changesOf = ({history}) => [...history.steps, history.breakage].filter(Boolean);
const isOpen = r => r.openSteps.length > 0 || Boolean(r.history?.breakage);
const openRatio = r =>
  r.openSteps.length === 0 ? null : r.openSteps.reduce((ratio, step) => ratio * step.ratio, 1);

/** The longer side of the interval, as a share of the time. */
function spreadOf(r) {
  if (!isTimed(r) || !r.interval) return null;
  return Math.max(r.interval[1] - r.time, r.time - r.interval[0]) / r.time;
}

/** packed.hpp describes the text. Gaps are NaN. */
function unpackWhole(text) {
  const digits = 'ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/';
  const values = [];
  let at = 0,
    last = 0,
    difference = 0;
  const readNumber = () => {
    for (let number = 0, weight = 1; ; weight *= 32) {
      const digit = digits.indexOf(text[at++]);
      number += (digit % 32) * weight;
      if (digit < 32) return number;
    }
  };
  const advance = () => {
    last += difference;
    values.push(last);
  };
  while (at < text.length) {
    if (text[at] === '.') {
      ++at;
      values.push(NaN);
    } else if (text[at] === '~') {
      ++at;
      for (let count = readNumber(); count > 0; --count) advance();
    } else {
      const zigzag = readNumber();
      difference = zigzag % 2 ? -(zigzag + 1) / 2 : zigzag / 2;
      advance();
    }
  }
  return values;
}

const unpackFigures = text => unpackWhole(text).map(steps => Math.exp(steps / 1000));

function roundsOf({rounds}) {
  if (!rounds) return [];
  const [calls, turnsOnly, sizes] = [rounds.calls, rounds.turnsOnly, rounds.sizes].map(unpackWhole);
  const batches = unpackFigures(rounds.batches);
  return unpackFigures(rounds.best).map((best, i) => ({
    number: i + 1,
    best,
    calls: calls[i],
    turnsOnly: turnsOnly[i] === 1,
    ratio: rounds.ratios?.[i],
    batches: batches.splice(0, sizes[i]).filter(time => time > 0),
  }));
}

/** `run` is a place in `runs`. A run in which the case failed has no time. */
function historyOf({history}) {
  if (!history) return [];
  const [times, levels] = [history.times, history.levels].map(unpackFigures);
  return unpackWhole(history.runs).map((run, i) => ({run, time: times[i], level: levels[i]}));
}

/** 'cold', 'weights', or '' for a hot case. */
const cacheOf = r => r.id.match(/\/(cold|weights)(\/graph)?$/)?.[1] ?? '';
