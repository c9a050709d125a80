// The chart of one case's times through a history, with its steps, acceptances and failures.

const startOf = place => Date.parse(runs[place].started.replace(' UTC', 'Z').replace(' ', 'T'));

/** Whole hours, days or months in UTC, and how to label them. */
function dateTicks([low, high], most) {
  const hour = 3600e3;
  const named = (ticks, style) => {
    const format = new Intl.DateTimeFormat('en-GB', {...style, timeZone: 'UTC'});
    return new Map(ticks.map(tick => [tick, format.format(tick)]));
  };
  const hours = [1, 3, 6, 12, 24, 48, 168, 336].find(n => (high - low) / (n * hour) <= most);
  if (hours) {
    const step = hours * hour;
    const ticks = wholeNumbers(Math.ceil(low / step), Math.floor(high / step)).map(i => i * step);
    const clock = hours < 24 ? {hour: '2-digit', minute: '2-digit'} : {};
    return named(ticks, {day: 'numeric', month: 'short', ...clock});
  }
  const monthOf = ms => 12 * new Date(ms).getUTCFullYear() + new Date(ms).getUTCMonth();
  const months = wholeNumbers(monthOf(low) + 1, monthOf(high));
  const stride = [1, 2, 3, 6, 12, 24, 60].find(n => months.length / n <= most) ?? 1200;
  return named(
    months.filter(month => month % stride === 0).map(m => Date.UTC(Math.floor(m / 12), m % 12)),
    {month: 'short', year: 'numeric'},
  );
}

/** Each gives an x axis for these runs, which are oldest first, with `at(run)`. */
const timelines = {
  run: places => ({
    title: 'Run',
    whole: true,
    at: place => place,
    format: place => (place < places[0] || place > places.at(-1) ? '' : String(runs[place].number)),
  }),

  date(places) {
    const [first, last] = [places[0], places.at(-1)].map(startOf);
    const margin = Math.max(0.03 * (last - first), 3600e3);
    let labels;
    return {
      title: `Date (UTC), ${distinct([first, last].map(ms => new Date(ms).getUTCFullYear())).join(' to ')}`,
      range: [first - margin, last + margin],
      spacing: 90,
      at: startOf,
      ticks(range, most) {
        labels = dateTicks(range, most);
        return [...labels.keys()];
      },
      format: tick => labels.get(tick),
    };
  },

  // Runs of one commit share a place, whatever their machine.
  commit(places) {
    const slots = [...groupBy(places, place => runs[place].commit ?? place).values()];
    const slotOf = new Map(slots.flatMap((slot, i) => slot.map(place => [place, i])));
    const runAt = tick => runs[slots[tick]?.[0]];
    return {
      title: 'Commit, in the order of its first run',
      whole: true,
      spacing: 120,
      at: place => slotOf.get(place),
      format: tick => (runAt(tick) ? (runAt(tick).commit ?? `run ${runAt(tick).number}`) : ''),
      link: tick => runAt(tick).url,
    };
  },
};

/** A line stops where its case has no time. */
function withGaps(points) {
  return points.map(({x, y}, i) => ({x, y, starts: !(points[i - 1]?.y > 0)}));
}

/** `along` is a key of `timelines`. `latest` keeps so many of each series' runs. */
function timelineChart(series, along, {latest = Infinity, height = 240, colourFor} = {}) {
  const pasts = series.map(r => historyOf(r).slice(-latest));
  const places = sortedBy(distinct(pasts.flat().map(p => p.run)), startOf);
  const times = pasts.flatMap(past => past.map(p => p.time)).filter(time => time > 0);
  if (times.length === 0) return null;
  const x = timelines[along](places);
  const [floor, ceiling] = extent(times);
  const spread = Math.max(1.05, ceiling / floor);
  const below = floor / spread ** 0.08;
  const isAlone = series.length === 1;
  const pointAt = (r, run, y, text) => {
    const step = r.history.steps.find(one => one.run === run);
    return {
      x: x.at(run),
      y,
      link: dashboard && (() => linkToRun(run)),
      tip: () => [
        html('strong', text),
        !isAlone && contenderText(r),
        runText(run),
        step && html(`span.${stepTone(step)}`, `${step.kind} ${changeText(step.ratio)}, ${step.state}`),
        r.history.accepted?.includes(run) && html('span.warning', 'accepted after this run'),
      ],
    };
  };
  const ofAll = pointsOf => series.flatMap((r, i) => pointsOf(r, pasts[i]));
  // Half-way from the run before, where the time is yet to change.
  const edgeOf = (past, i) => (x.at(past[Math.max(0, i - 1)].run) + x.at(past[i].run)) / 2;
  const steps = ofAll((r, past) =>
    r.history.steps.flatMap(step => {
      const i = past.findIndex(p => p.run === step.run);
      return i < 0 ? [] : [{...step, at: edgeOf(past, i), r}];
    }),
  );
  const lines = series.flatMap((r, i) => {
    const colour = colourFor?.(r) ?? 'c0';
    const points = pasts[i].map(p => pointAt(r, p.run, p.time, timeText(p.time)));
    return [
      dashboard && {mark: 'line', colour: `${colour}.pale`, points: withGaps(sortedBy(points, p => p.x))},
      {
        name: dashboard ? contenderText(r) : 'as measured',
        mark: points.length > 120 ? 'specks' : 'dots',
        colour,
        points,
      },
    ];
  });
  return chart({
    title: dashboard ? series[0].id : 'History',
    caption: `${counted(places.length, 'run')} on ${listed(distinct(series.map(r => r.machine)))}.`,
    height,
    x,
    y: {...timeAxis('Time of a call'), include: [floor / 1.01, floor * spread ** 1.12]},
    guides: (xs, ys) => stepGuides(steps, xs, ys, isAlone ? null : colourFor),
    layers: [
      ...lines,
      isAlone && {
        name: 'level',
        mark: 'line',
        colour: dashboard ? 'ink' : 'c1',
        points: sortedBy(pasts[0], p => x.at(p.run)).flatMap((p, i, past) =>
          [edgeOf(past, i), i + 1 < past.length ? edgeOf(past, i + 1) : x.at(p.run)].map(at => ({
            x: at,
            y: p.level,
          })),
        ),
      },
      {
        name: 'accepted',
        mark: 'rings',
        shape: 'm0-7 7 7-7 7-7-7z',
        colour: 'warning',
        points: ofAll((r, past) =>
          past
            .filter(p => r.history.accepted?.includes(p.run))
            .map(p => ({x: x.at(p.run), y: p.time > 0 ? p.time : below})),
        ),
      },
      {
        name: 'failed',
        mark: 'rings',
        shape: 'm-3.5-3.5 7 7m0-7-7 7',
        colour: 'bad',
        points: ofAll((r, past) =>
          past.filter(p => !(p.time > 0)).map(p => pointAt(r, p.run, below, 'failed')),
        ),
      },
    ],
  });
}

/** A label takes the highest row that has room. With none, it is left to the point's tip. */
function stepGuides(steps, x, y, colourFor) {
  const [top, bottom] = [y.at(y.range[1]), y.at(y.range[0])];
  const rowEnds = [-Infinity, -Infinity, -Infinity];
  return sortedBy(steps, step => step.at).map(step => {
    const at = x.at(step.at);
    const text = changeText(step.ratio) + (dashboard ? ` ${step.state}` : '');
    const key = colourFor ? 11 : 0; // Room for a dot of its series' colour.
    const length = key + 7.6 * text.length;
    const left = at + 6 + length > x.at(x.range[1]) ? at - 6 - length : at + 6;
    const row = rowEnds.findIndex(end => end < left);
    if (row >= 0) rowEnds[row] = left + length + 6;
    const baseline = top + 12 + 15 * row;
    return [
      svg(`path.dashes.${colourFor?.(step.r) ?? stepTone(step)}`, {d: `M${at} ${top}V${bottom}`}),
      row >= 0 && [
        colourFor && svg(`path.dots.${colourFor(step.r)}`, {d: `M${left + 4} ${baseline - 4}${dotShape}`}),
        svg(`text.step.${stepTone(step)}`, {x: left + key, y: baseline}, text),
      ],
    ];
  });
}
