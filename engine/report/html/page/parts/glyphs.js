// Charts small enough for a cell. Each repeats a figure beside it, so screen readers skip them.

const glyph = (name, width, height, ...shapes) =>
  svg(`svg.glyph.${name}`, {width, height, 'aria-hidden': true}, shapes);

function meter(share, width = 44) {
  return glyph(
    'meter',
    width,
    6,
    svg('rect.track', {width, height: 6, rx: 3}),
    svg('rect', {width: width * Math.max(0, Math.min(1, share)), height: 6, rx: 3}),
  );
}

/** A ratio and its interval, beside a line at 1. */
function whisker({value, interval}, range, tone) {
  if (!(value > 0)) return null;
  const at = placer(range, [5, 115], true);
  return glyph(
    tone,
    120,
    18,
    svg('path.origin', {d: `M${at(1)} 0v18`}),
    interval?.every(x => x > 0) &&
      svg('path.reach', {d: `M${at(interval[0])} 9H${at(interval[1])}`}),
    svg('circle', {cx: at(value), cy: 9, r: 3.5}),
  );
}

/** A report's has the latest runs. A dashboard's has them all, with a dot where each step began. */
function sparkline(r, width = 110, height = 22) {
  const points = historyOf(r).slice(dashboard ? 0 : -60);
  const times = points.map(point => point.time).filter(time => time > 0);
  if (times.length < 2) return null;
  const [low, high] = extent(times);
  const x = placer([0, points.length - 1], [3, width - 3]);
  // Without a least height, a steady case would look as rough as a step.
  const spare = Math.sqrt(Math.max(1, (1.15 * low) / high));
  const y = placer([low / spare, high * spare], [height - 3, 3], true);
  const timed = withGaps(points.map(({time}, i) => ({x: i, y: time}))).filter(p => p.y > 0);
  const d = pathThrough(timed.map(p => [x(p.x), y(p.y), p.starts]));
  const dots = (dashboard ? r.history.steps : []).map(step => {
    const i = points.findIndex(point => point.run === step.run && point.time > 0);
    return i >= 0 && svg(`path.dots.${stepTone(step)}`, {d: `M${x(i)} ${y(points[i].time)}${dotShape}`});
  });
  const kind = `spark.${isOpen(r) ? 'bad' : 'accent'}.${points.length > width / 2 ? 'dense' : ''}`;
  const picture = glyph(kind, width, height, svg('path', {d}), dots);
  // A card stretches it.
  picture.setAttribute('viewBox', `0 0 ${width} ${height}`);
  picture.setAttribute('preserveAspectRatio', 'none');
  return picture;
}
