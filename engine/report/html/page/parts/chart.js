// Charts of dots, lines and bars, drawn as SVG at the width that they are given.

const colourOf = index => `c${index % 8}`;
/** Its round ends make the dot. Slide programs draw no line that has no length. */
const dotShape = 'h.01';

/**
 * `x` and `y` are axes, as scale.js has them. A layer has a `mark` (dots, specks, line, dashes or
 * bars; or markers or rings, with a `shape`), a `colour` class, `points`, and a `name` if it belongs
 * in the legend. A point has `x` and `y`, and may have an `interval` of y, a `tip()` and a `link()`;
 * a line does not lead to one that `starts`. `guides(x, y)` draws behind them. `x` may have a
 * `spacing` for its ticks, a `link(tick)`, and the length of labels that stand `upright`.
 */
function chart({title, caption, x, y, layers, guides, height = 280}) {
  const fits = (axis, value) => Number.isFinite(value) && (!axis.log || value > 0);
  const drawn = layers
    .filter(Boolean)
    .map(layer => ({...layer, points: layer.points.filter(p => fits(x, p.x) && fits(y, p.y))}))
    .filter(layer => layer.points.length > 0);
  if (drawn.length === 0) return null;

  const frame = html('div.frame', {
    tabindex: 0,
    role: 'group',
    'aria-label': `${title}. Arrow keys visit its points.`,
  });
  frame.style.height = `${height + (x.upright ?? 0)}px`;
  new ResizeObserver(() => {
    const width = frame.clientWidth;
    if (width > 0) drawChart(frame, {x, y, layers: drawn, guides, width, height: frame.clientHeight});
  }).observe(frame);
  const named = drawn.filter(layer => layer.name);
  return html(
    'figure.card',
    html('figcaption', html('h3', title), caption && note(caption)),
    saveButtons(frame),
    frame,
    named.length > 1 &&
      html(
        'ul.legend',
        named.map(layer => html('li', keyOf(layer), html('span', layer.name))),
      ),
  );
}

function keyOf({mark, colour, shape}) {
  const isLine = mark === 'line' || mark === 'dashes';
  const d = isLine ? 'M1 7h16' : mark === 'bars' ? 'M4 2h10v10H4z' : `M9 7${shape ?? dotShape}`;
  return svg('svg.key', {width: 18, height: 14}, svg(`path.${mark}.${colour}`, {d}));
}

function drawChart(frame, {x: xAxis, y: yAxis, layers, guides, width, height}) {
  const points = layers.flatMap(layer => layer.points);
  const [top, bottom, right] = [22, height - 40 - (xAxis.upright ?? 0), width - 12];
  const y = scaleOf(
    yAxis,
    points.flatMap(p => [p.y, ...(p.interval ?? [])]),
    [bottom, top],
    28,
  );
  const left = 12 + 6.6 * Math.max(2, ...y.ticks.map(tick => yAxis.format(tick).length));
  const x = scaleOf(
    xAxis,
    points.map(p => p.x),
    [left, right],
    xAxis.spacing ?? 72,
  );
  const label = (text, atX, atY, anchor, kind = '') =>
    svg(`text.${kind}`, {x: atX, y: atY, 'text-anchor': anchor}, text);
  const xLabel = tick => {
    const text = label(xAxis.format(tick), x.at(tick), bottom + 17, xAxis.upright ? 'end' : 'middle');
    if (xAxis.upright) text.setAttribute('transform', `rotate(-90 ${x.at(tick) - 3} ${bottom + 10})`);
    const href = xAxis.link?.(tick);
    return href ? svg('a', {href, tabindex: -1}, text) : text;
  };
  const picture = svg(
    'svg',
    {width, height, 'aria-hidden': true},
    svg('path.gridline', {d: y.ticks.map(tick => `M${left} ${y.at(tick)}H${right}`).join('')}),
    svg('path.origin', {
      d: `M${left} ${bottom}H${right}${x.ticks.map(tick => `M${x.at(tick)} ${bottom}v4`).join('')}`,
    }),
    y.ticks.map(tick => label(yAxis.format(tick), left - 7, y.at(tick) + 4, 'end')),
    x.ticks.map(xLabel),
    label(yAxis.title, 0, 10, 'start', 'title'),
    label(xAxis.title, (left + right) / 2, height - 4, 'middle', 'title'),
    // A nested svg clips what is in it.
    svg(
      'svg',
      {
        x: left,
        y: top,
        width: right - left,
        height: bottom - top,
        viewBox: `${left} ${top} ${right - left} ${bottom - top}`,
      },
      guides?.(x, y),
      layers.map(layer => shapesOf(layer, x, y, points.length)),
    ),
  );
  fill(frame, picture);
  addPointer(
    frame,
    picture,
    points.filter(p => p.tip).map(p => ({...p, left: x.at(p.x), top: y.at(p.y)})),
  );
}

/** One path a layer: ten thousand elements would take a second. */
function shapesOf({mark, colour, shape, points}, x, y, crowd) {
  const path = (kind, d) => svg(`path.${kind}.${colour}`, {d});
  const each = (shown, piece) => shown.map(piece).join('');
  if (mark === 'line' || mark === 'dashes')
    return path(mark, pathThrough(points.map(p => [x.at(p.x), y.at(p.y), p.starts])));
  if (mark === 'bars') {
    return path(
      mark,
      each(
        points.filter(p => p.y > 0),
        p => `M${x.at(p.from) + 0.5} ${y.at(0)}V${y.at(p.y)}H${x.at(p.to) - 0.5}V${y.at(0)}z`,
      ),
    );
  }
  const ranged = points.filter(p => p.interval?.every(end => end > 0));
  return [
    path(
      'intervals',
      each(ranged, p => `M${x.at(p.x)} ${y.at(p.interval[0])}V${y.at(p.interval[1])}`),
    ),
    path(
      `${mark}.${crowd > 1000 && points.length > 100 ? 'crowded' : ''}`,
      each(points, p => `M${x.at(p.x)} ${y.at(p.y)}${shape ?? dotShape}`),
    ),
  ];
}

/** Shows the tip of the point that is nearest the pointer, or that the arrow keys have reached. */
function addPointer(frame, picture, unsorted) {
  const points = sortedBy(unsorted, p => p.left);
  const ring = svg('circle.ring', {r: 7, display: 'none'});
  const tip = html('div.tip', {role: 'status'});
  picture.append(ring);
  frame.append(tip);
  let current;

  function visit(point) {
    current = point;
    frame.classList.toggle('links', Boolean(point?.link));
    ring.setAttribute('display', point ? 'inline' : 'none');
    fill(
      tip,
      point
        ?.tip()
        .filter(Boolean)
        .map(line => html('div', line)),
    );
    if (!point) return;
    ring.setAttribute('cx', point.left);
    ring.setAttribute('cy', point.top);
    tip.style.left = '0';
    tip.style.left = `${Math.max(0, Math.min(point.left - tip.offsetWidth / 2, frame.clientWidth - tip.offsetWidth))}px`;
    tip.style.top = `${point.top + (point.top > tip.offsetHeight + 12 ? -tip.offsetHeight - 12 : 12)}px`;
  }

  function follow(event) {
    const box = frame.getBoundingClientRect();
    const distance = p =>
      Math.hypot(p.left + box.left - event.clientX, p.top + box.top - event.clientY);
    const nearest = leastBy(points, distance);
    visit(nearest && distance(nearest) < 36 ? nearest : undefined);
  }

  const open = () => current?.link && location.assign(current.link());
  frame.onpointermove = follow;
  frame.onpointerleave = event => {
    if (event.pointerType === 'mouse') visit(undefined);
  };
  frame.onblur = () => visit(undefined);
  // A finger cannot hover, so its first tap shows the tip.
  frame.onclick = event => {
    const before = current;
    if (event.target.closest('a')) return;
    follow(event);
    if (current === before) open();
  };
  frame.onkeydown = event => {
    const at = points.indexOf(current);
    const next = {ArrowRight: at + 1, ArrowLeft: Math.max(0, at) - 1, Home: 0, End: -1}[event.key];
    if (event.key === 'Enter') open();
    if (event.key === 'Escape') visit(undefined);
    if (next === undefined || event.altKey) return;
    event.preventDefault();
    visit(points.at(next % points.length));
  };
}

/** A point that stands for a result. `lines()` adds to its tip. */
function pointOf(r, x, y, lines = () => []) {
  return {
    x,
    y,
    link: () => linkToCase(r),
    tip: () => [
      html('strong.id', r.id),
      `${contenderText(r)}: ${timeText(r.time)}`,
      ...lines(),
      flagBadges(r),
    ],
  };
}

const timeAxis = title => ({title, log: 10, format: timeTick});

/** A guide across the chart. */
const levelAt =
  (value, kind = 'dashes.faint') =>
  (x, y) =>
    value > 0 &&
    svg(`path.${kind}`, {d: `M${x.at(x.range[0])} ${y.at(value)}H${x.at(x.range[1])}`});
