// Figures as people read them, with the digits that the terminal's tables have.

/** These give '' for a figure that is unknown. */
const ifKnown = format => x => (Number.isFinite(x) ? format(x) : '');

function withDigits(x, significant) {
  const rounded = Number(x.toPrecision(significant));
  if (rounded === 0) return '0';
  const exponent = Math.floor(Math.log10(Math.abs(rounded)));
  if (exponent < -3 || exponent > 5) return x.toExponential(1);
  return x.toFixed(Math.max(0, significant - 1 - exponent));
}

/** Without trailing zeros, for ticks and sizes. */
const brief = (x, significant = 5) => String(Number(x.toPrecision(significant)));

function inUnits(x, base, units, format) {
  let unit = 0;
  for (; x >= base - 0.05 && unit + 1 < units.length; ++unit) x /= base;
  return `${format(x)}${units[unit]}`;
}

const timeUnits = [' ns', ' µs', ' ms', ' s'];
const ratioText = ifKnown(x => withDigits(x, x < 0.9995 ? 3 : 4));
const timeText = ifKnown(ns => inUnits(ns, 1000, timeUnits, ratioText));
const timeTick = ns => inUnits(ns, 1000, timeUnits, brief);
const rateText = ifKnown(x => withDigits(x, 3));
const bytesText = ifKnown(x =>
  inUnits(x, 1024, [' B', ' KiB', ' MiB', ' GiB'], y => brief(y, y < 1000 ? 3 : 4)),
);
const flopsText = ifKnown(x => inUnits(x, 1000, ['', ' k', ' M', ' G', ' T'], y => brief(y, 3)));
const wholeText = ifKnown(x => x.toLocaleString('en'));
const limitText = ifKnown(x => (x < 0.005 ? '<1%' : `${Math.round(100 * x)}%`));

/** Rounding down would claim a precision that was not reached. */
const spreadText = ifKnown(
  x => `${(Math.max(0, Math.ceil(1000 * x - 1e-3)) / 10).toFixed(x < 1 ? 1 : 0)}%`,
);

/** A ratio of times as "+10.2%". */
const changeText = ifKnown(ratio => {
  const percent = Math.abs(100 * (ratio - 1)).toFixed(ratio < 2 ? 1 : 0);
  return `${Number(percent) === 0 ? '' : ratio < 1 ? '−' : '+'}${percent}%`;
});

const rangeText = (interval, format) => (interval ? interval.map(format).join(' to ') : '');

/** A comparison has a footnote where the times beside it suggest another ratio. */
const markOf = ({footnote}) => (footnote ? '†' : '');
const verdictText = comparison => comparison.verdict + markOf(comparison);
const footnoteText = footnote => footnote && `† ${footnote}`;

const counted = (count, noun, plural = `${noun}s`) =>
  `${wholeText(count)} ${count === 1 ? noun : plural}`;
const listed = words => new Intl.ListFormat('en-GB').format(words);
const capitalised = text => text.charAt(0).toUpperCase() + text.slice(1);

function runText(place) {
  const {number, commit, label, started} = runs[place];
  return `run ${number} (${[commit, label, started].filter(Boolean).join(', ')})`;
}

/** A result's back end, and its sweep or machine where there are several. */
const contenderText = r =>
  r.backend + (!hasSweeps ? '' : dashboard ? ` on ${r.machine}` : `, sweep ${r.context + 1}`);
