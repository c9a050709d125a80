// One case on one back end: its figures, how they were reached, its past, and how to run it again.

function caseView(state) {
  const siblings = resultsById.get(state.get('case'));
  if (!siblings) return noSuch('case', state.get('case'), '#cases');
  const agrees = (key, value) => !state.has(key) || state.get(key) === String(value);
  const r =
    siblings.find(sibling => agrees('backend', sibling.backend) && agrees('sweep', sibling.context + 1)) ??
    siblings[0];
  const rounds = roundsOf(r);
  const charts = [
    roundsChart(r, rounds),
    batchesChart(r, rounds),
    turnsChart(r, rounds),
    phasesCard(r),
  ];
  return [
    html(
      'div.heading',
      html('h1.id', r.id),
      html(
        'span',
        outcomesOf(r).map(([word, tone]) => badge(word, tone)),
        flagBadges(r),
      ),
    ),
    siblings.length > 1 &&
      html(
        'nav.contenders',
        {'aria-label': 'Back ends'},
        siblings.map(sibling =>
          html(
            'a',
            {href: linkToCase(sibling), 'aria-current': sibling === r && 'page'},
            contenderText(sibling),
            sibling.status !== 'ok' && badge(sibling.status),
          ),
        ),
      ),
    r.status !== 'ok' &&
      html(
        `div.banner.${r.findings.length > 0 ? 'bad' : 'warning'}`,
        html('h2', capitalised(r.reason ?? r.status)),
        r.mismatch && html('p', r.mismatch),
        r.output && html('pre', r.output.join('\n')),
      ),
    figureTiles(r),
    [r.ratio, r.change].map(found => found?.footnote && note(footnoteText(found.footnote))),
    r.flags.map(word => note(badge(word, 'warning'), ' ', prose(capitalised(meaningOf.get(word))))),
    command(r.rerun),
    r.history && [timelineChart([r], 'run'), r.history.steps.length > 0 && stepsOfCase(r)],
    sideBySide(charts, html('div.card', html('h3', 'Details'), caseFacts(r))),
    siblings.length > 1 && section('All its results', resultGrid(siblings)),
  ];
}

const noSuch = (noun, name, all) => [
  html('h1', `No such ${noun}`),
  html(
    'p',
    'This page has no ',
    html('code', name),
    '. ',
    html('a', {href: all}, 'See those that it has.'),
  ),
];

/** Our own words, with code between backticks. */
const prose = text => text.split('`').map((part, i) => (i % 2 ? html('code', part) : part));

function figureTiles(r) {
  const comparison = (title, found, format, tone) =>
    found?.value != null && [
      title,
      html(`span.${tone(found)}`, format(found.value)),
      [verdictText(found), rangeText(found.interval, format)].filter(Boolean).join(', '),
    ];
  const [work, unit] = isArithmetic(r) ? [r.flops, 'GFLOP/s'] : [r.bytes, 'GB/s'];
  const title =
    r.pass === 'compile' ? 'Compile time' : r.host == null ? `Time on ${r.backend}` : 'Device time';
  return tiles(
    [
      title,
      timeText(r.time),
      r.interval ? `a rerun: ${rangeText(r.interval, timeText)}` : 'one round, so no interval',
    ],
    [
      'Host time',
      timeText(r.host),
      r.host > r.time ? 'launches cost more than the work' : 'to queue one call',
    ],
    ['Kernel time', timeText(r.kernels), 'without the gaps between launches'],
    ['GPU clock', r.clock && `${r.clock} MHz`],
    ['Baseline', timeText(r.change?.was), r.change?.to],
    comparison('Change', r.change, changeText, changeTone),
    comparison(`Ratio to ${r.ratio?.to}`, r.ratio, ratioText, ({verdict}) => toneOf(verdict)),
    ['Throughput', rateOf(r, work) && `${rateText(rateOf(r, work))} ${unit}`],
    ['Share of the limit', limitText(r.limit), meter(r.limit ?? 0, 110)],
    [
      'Break-even',
      r.breakEven === 'never' ? 'never' : r.breakEven != null && counted(r.breakEven, 'call'),
      'until compiling has paid',
    ],
  );
}

function caseFacts(r) {
  const context = contexts[r.context];
  return facts([
    [
      'Op',
      results.some(other => other.op === r.op && hasSize(other))
        ? html('a', {href: linkTo({op: r.op})}, r.op)
        : r.op,
    ],
    ['Back end', r.backend],
    ['Algorithm', r.note],
    ['Check', r.check],
    [
      'Work in a call',
      r.bytes > 0 && `${bytesText(r.bytes)} moved, ${flopsText(r.flops)} operations`,
    ],
    ['Over all rounds', r.mean != null && `mean ${timeText(r.mean)}, median ${timeText(r.median)}`],
    ['Two speeds', r.modes],
    ['Calls in the longest run', wholeText(r.consecutive)],
    ['Scratch memory', r.scratch > 0 && bytesText(r.scratch)],
    ['Allocations in a call', wholeText(r.allocations)],
    ['Untimed set-up', timeText(r.setup)],
    ['Calls in the model', wholeText(r.calls)],
    ['Axes', r.params?.map(([name, value]) => `${name} = ${value}`).join(', ')],
    [
      'Tags',
      r.tags.length > 0 &&
        r.tags.map(tag => html('a.badge', {href: linkTo({cases: '', tag})}, tag)),
    ],
    ['Spec', r.source],
    [
      'Machine',
      html('a', {href: linkTo({machine: r.context + 1})}, `${context.machine}, ${context.started}`),
    ],
  ]);
}

function phasesCard(r) {
  return (
    r.phases &&
    grid(
      [
        {title: 'Phase', cell: ([name]) => name},
        figureColumn('time', 'Time', ([, time]) => time, timeText),
        figureColumn(
          'share',
          'Share',
          ([, time]) => time / r.time,
          share => [limitText(share), meter(share || 0, 110)],
        ),
      ],
      r.phases,
    )
  );
}
