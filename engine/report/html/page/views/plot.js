// Any measure against any axis. plots.cpp says which results share a curve, and what they measure.

const levelsOf = axis => {
  axis.places ??= unpackWhole(axis.levelOf);
  return axis.places;
};

/** A scope's results that have this x, each with its `place` in the scope's lists. */
function plotPoints(scope, x, y) {
  const xAxis = scope.axes.find(({name}) => name === x.name);
  const [rows, curveOf] = [scope.rows, x.curveOf].map(unpackWhole);
  const [values, lows, highs] = [y.values, y.lows, y.highs].map(unpackFigures);
  return rows
    .map((row, place) => ({
      r: results[row],
      place,
      curve: curveOf[place],
      level: levelsOf(xAxis)[place],
      y: values[place],
      interval: lows[place] > 0 ? [lows[place], highs[place]].map(end => end * values[place]) : null,
    }))
    .filter(p => p.curve >= 0);
}

const differingIn = (axes, points) =>
  axes.filter(axis => points.some(p => levelsOf(axis)[p.place] !== levelsOf(axis)[points[0].place]));
const phrasesOf = (axes, p) =>
  axes
    .map(axis => axis.phrases[levelsOf(axis)[p.place]])
    .filter(Boolean)
    .join(', ');
const fixedAxes = (scope, x) =>
  x.fixed.map(name => [x.inputs, ...scope.axes].find(axis => axis.name === name));

function plotView() {
  const controls = html('div.controls');
  const outcome = html('div.stack');
  const pick = (items, key, name) => items.find(item => item[key] === name);
  const named = items => items.map(({name}) => [name, name]);

  function show(focused) {
    const state = address();
    const scope =
      pick(plots.scopes, 'op', state.get('plot') === '*' ? '' : state.get('plot') || null) ??
      plots.scopes.find(({axes, xs}) => pick(axes, 'name', xs[0].name).numbers) ??
      plots.scopes[0];
    const x = pick(scope.xs, 'name', state.get('x')) ?? scope.xs[0];
    const y = pick(scope.ys, 'name', state.get('y')) ?? pick(scope.ys, 'name', x.measure) ?? scope.ys[0];
    const points = plotPoints(scope, x, y);
    const splits = differingIn(fixedAxes(scope, x), points).filter(axis => !axis.isContender);
    const by = pick(splits, 'name', state.get('by'))?.name ?? '';
    const list = (key, label, options, chosen) => setting(key, label, options, chosen, () => show(label));
    fill(
      controls,
      list('plot', 'Op', plots.scopes.map(({op}) => [op || '*', op || 'all ops']), scope.op || '*'),
      list('y', 'Measure', named(scope.ys), y.name),
      list('x', 'Against', named(scope.xs), x.name),
      splits.length > 0 && list('by', 'Lines by', [['', 'automatic'], ...named(splits)], by),
    );
    // The lists are new, and arrow keys must go on leafing through the same one.
    if (focused) controls.querySelector(`[aria-label="${focused}"]`)?.focus();
    const all = unpackWhole(scope.rows).map(row => results[row]);
    const draw = rows => {
      const kept = new Set(rows);
      const some = points.filter(p => kept.has(p.r));
      return [
        plotPanels({scope, x, y, by}, some),
        omissionsNote(rows, some, y),
        rows.length === all.length && command(plotCommand(scope, x, y, by)),
      ];
    };
    fill(outcome, filtered(all, draw));
  }

  show();
  return [html('h1', 'Plot'), controls, outcome];
}

function plotCommand(scope, x, y, by) {
  const quoted = word => (/^[\w.:@-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`);
  const options = Object.entries({op: scope.op, x: x.name, y: y.name, by})
    .filter(([, value]) => value)
    .map(([name, value]) => `--${name} ${quoted(value)}`);
  return `opbench plot results.json ${options.join(' ')} -o figure.svg`;
}

function omissionsNote(rows, points, y) {
  const drawn = new Set(points.filter(p => p.y > 0).map(p => p.r));
  const left = rows.filter(r => !drawn.has(r) && !(isTimed(r) && r.backend === y.reference && !r.ratio));
  const causes = groupBy(left, r => (r.status === 'ok' ? 'with no such figure or axis' : r.status));
  const counts = [...causes].map(([cause, some]) => `${wholeText(some.length)} ${cause}`);
  return left.length > 0 && note(`Not drawn: ${counts.join(', ')}.`);
}

function plotXAxis(scope, x, drawn) {
  const {name, numbers, labels, log} = scope.axes.find(axis => axis.name === x.name);
  const firsts = sortedBy([...groupBy(drawn, p => p.level).values()], ([p]) => p.level).map(([p]) => p);
  if (numbers) {
    const values = firsts.map(p => numbers[p.level]);
    const isSize = name === 'bytes' || name === 'flops';
    const areEven = log || values.every((value, i) => i < 2 || value + values[i - 2] === 2 * values[i - 1]);
    return {
      title: x.title,
      log: log && (name === 'bytes' || values.every(v => Number.isInteger(Math.log2(v))) ? 2 : 10),
      whole: values.every(Number.isInteger),
      format: name === 'bytes' ? bytesText : name === 'flops' ? flopsText : value => brief(value, 9),
      ticks: (_, most) => (!isSize && areEven && values.length <= most ? values : null),
      at: p => numbers[p.level],
    };
  }
  const words = firsts.map(p => labels?.[p.level] ?? p.r.id);
  const places = new Map(firsts.map((p, i) => [p.level, i]));
  const longest = Math.max(...words.map(word => word.length));
  const upright = longest * words.length > 40 ? 6.6 * longest : undefined;
  return {
    title: x.title,
    words,
    upright,
    spacing: 12,
    range: [-0.5, words.length - 0.5],
    ticks: (_, most) => [...words.keys()].filter(i => i % Math.ceil(words.length / most) === 0),
    format: tick => words[tick],
    at: p => places.get(p.level),
  };
}

function plotPanels({scope, x, y, by}, points) {
  const drawn = points.filter(p => p.y > 0);
  if (drawn.length === 0) return html('p.card.empty', 'None of these results has that figure.');
  const axes = fixedAxes(scope, x);
  const differing = differingIn(axes, drawn);
  const ofLines = differing.filter(axis => axis.isContender || (by ? axis.name === by : x.by.includes(axis.name)));
  const ofPanels = differing.filter(axis => !ofLines.includes(axis));
  const shared = axes.filter(axis => !differing.includes(axis) && !axis.isUsual && axis.name !== 'op');
  const names = distinct(sortedBy(drawn, p => p.curve).map(p => phrasesOf(ofLines, p)));
  const panels = [...groupBy(sortedBy(drawn, p => p.curve), p => phrasesOf(ofPanels, p))];
  const xAxis = plotXAxis(scope, x, drawn);
  if (names.length > plots.most.lines || xAxis.words?.length > plots.most.words) {
    return html('p.card.empty', 'That is too many to tell apart. Search for fewer, or choose another axis.');
  }

  const measure = plots.measures.find(({name}) => name === y.name);
  const [low, high] = extent(drawn.map(p => p.y));
  const hasIdeal = y.name === 'speedup' && x.name === 'threads';
  const isLog = hasIdeal ? xAxis.log : high >= measure.logFrom * low;
  const valueText = value => (y.name === 'time' ? timeText(value) : rateText(value));
  const curves = groupBy(sortedBy(points, p => p.level), p => p.curve);
  const isLine = unpackWhole(x.isLine);

  function layersOf(members, slot, count) {
    const name = phrasesOf(ofLines, members[0]);
    const key = names.indexOf(name);
    const shift = xAxis.words ? (slot - (count - 1) / 2) * Math.min(0.12, 0.7 / count) : 0;
    const marks = curves.get(members[0].curve).map(p => ({
      ...pointOf(p.r, xAxis.at(p) + shift, p.y, () => [y.name !== 'time' && `${y.title}: ${valueText(p.y)}`]),
      interval: p.interval,
    }));
    const colour = colourOf(key);
    return [
      isLine[members[0].curve] === 1 && {mark: 'line', colour, points: withGaps(marks)},
      {
        name: name || members[0].r.backend,
        mark: 'markers',
        shape: plots.markers[key % plots.markers.length],
        colour,
        points: marks,
      },
    ];
  }

  const [first, last] = extent(drawn.map(xAxis.at));
  const guide = (name, guidePoints) => ({name, mark: 'dashes', colour: 'faint', points: guidePoints});
  const guides = [
    hasIdeal && guide('ideal', [first, last].map(at => ({x: at, y: at}))),
    y.reference && guide(y.reference, (xAxis.range ?? [first, last]).map(at => ({x: at, y: 1}))),
  ];
  const subject = `${measure.noun} ${x.phrase}`;
  const charts = panels.slice(0, plots.most.panels).map(([title, members]) => {
    const lines = [...groupBy(members, p => p.curve).values()];
    const about = [phrasesOf(shared, members[0]), lines.length === 1 && phrasesOf(ofLines, members[0])];
    return chart({
      title: [scope.op ? `${scope.op}: ${subject}` : capitalised(subject), title].filter(Boolean).join(', '),
      caption: `${about.filter(Boolean).join(', ')}. ${measure.higherIsBetter ? 'Higher' : 'Lower'} is better.`,
      height: panels.length > 1 ? 300 : 440,
      x: xAxis,
      y: {
        title: y.title,
        log: isLog && 10,
        format: value => (value < 0 ? '' : y.name === 'time' ? timeTick(value) : brief(value)),
        include: isLog ? [] : [0],
      },
      layers: [...lines.flatMap((line, slot) => layersOf(line, slot, lines.length)), ...guides],
    });
  });
  return [
    html('div.panels', charts),
    panels.length > charts.length &&
      note(`These are ${charts.length} of ${wholeText(panels.length)} panels. Search to see others.`),
  ];
}
