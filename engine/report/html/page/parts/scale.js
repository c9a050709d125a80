// From figures to places on a chart, and the ticks that label them.

function placer([low, high], [from, to], isLog = false) {
  const f = isLog ? Math.log : x => x;
  const span = f(high) - f(low);
  return x =>
    Math.round(10 * (from + (to - from) * (span > 0 ? (f(x) - f(low)) / span : 0.5))) / 10;
}

/** The line does not lead to a place that `starts`. */
const pathThrough = places =>
  places.map(([x, y, starts], i) => `${i === 0 || starts ? 'M' : 'L'}${x} ${y}`).join('');
const wholeNumbers = (from, to) =>
  Array.from({length: Math.max(0, to - from + 1)}, (_, i) => from + i);

function evenTicks([low, high], most, least) {
  const rough = Math.max(least, (high - low) / most);
  const step = [1, 2, 5, 10]
    .map(m => m * 10 ** Math.floor(Math.log10(rough)))
    .find(s => s >= rough);
  return wholeNumbers(Math.ceil(low / step), Math.floor(high / step)).map(i => i * step);
}

function logTicks([low, high], most, base) {
  const powers = wholeNumbers(
    Math.floor(Math.log(low) / Math.log(base)),
    Math.ceil(Math.log(high) / Math.log(base)),
  );
  const inside = ticks => ticks.filter(tick => tick >= low && tick <= high);
  for (const multiples of base === 10
    ? [
        [1, 2, 5],
        [1, 3],
      ]
    : []) {
    const ticks = inside(powers.flatMap(power => multiples.map(m => m * base ** power)));
    if (ticks.length <= most) return ticks;
  }
  const stride = Math.max(1, Math.ceil((powers.length - 2) / most));
  return inside(powers.filter(power => power % stride === 0).map(power => base ** power));
}

/**
 * An axis has a `title` and `format(tick)`. It may be logarithmic, with `log` as its base; be
 * `whole`; `include` further figures; fix its `range`; or choose its own `ticks(range, most)`.
 */
function scaleOf(axis, values, ends, spacing) {
  const [f, inverse] = axis.log ? [Math.log, Math.exp] : [x => x, x => x];
  const [low, high] = extent(
    [...values, ...(axis.include ?? [])].filter(x => Number.isFinite(f(x ?? NaN))),
  ).map(f);
  const margin =
    (high - low > 1e-6 ? 0.06 * (high - low) : 0) || (axis.log ? 0.8 : Math.abs(low) / 20 || 1);
  const range = axis.range ?? [inverse(low - margin), inverse(high + margin)];
  const most = Math.max(2, Math.floor(Math.abs(ends[1] - ends[0]) / spacing));
  const isWide = axis.log && range[1] / range[0] > (axis.log === 2 ? 4 : 6);
  const ticks =
    axis.ticks?.(range, most) ??
    (isWide ? logTicks(range, most, axis.log) : evenTicks(range, most, axis.whole ? 1 : 0));
  return {
    range,
    at: placer(range, ends, Boolean(axis.log)),
    ticks: ticks.filter(tick => axis.format(tick) !== ''),
  };
}
