// The search box and the lists that narrow a view.

function showsOf(r) {
  return [
    r.status,
    isFailure(r) && 'any failure',
    r.findings.length > 0 && !isFailure(r) && 'fails the gate',
    r.openSteps.length > 0 && 'open step',
    r.change && `baseline: ${r.change.verdict}`,
    r.ratio && `paired: ${r.ratio.verdict}`,
  ].filter(Boolean);
}

const facets = [
  ['status', 'status', showsOf],
  ['backend', 'back end', r => [r.backend]],
  ['dtype', 'dtype', r => [r.dtype]],
  ['device', 'device', r => [r.device]],
  ['pass', 'pass', r => [r.pass]],
  ['tag', 'tag', r => r.tags],
  ['flag', 'flag', r => r.flags],
  ['on', 'machine', r => [r.machine]],
];

/** Every word must occur, and none that starts with a minus. `*` stands for anything. */
function searchFor(text) {
  const occurs = (word, within) => {
    let from = 0;
    return word.split('*').every(piece => {
      const at = within.indexOf(piece, from);
      from = at + piece.length;
      return at >= 0;
    });
  };
  const words = text
    .toLowerCase()
    .split(/\s+/)
    .filter(word => word !== '' && word !== '-');
  return r =>
    words.every(word => {
      r.searched ??= [r.id, r.backend, ...r.tags, ...r.flags, r.reason].join(' ').toLowerCase();
      return word.startsWith('-') ? !occurs(word.slice(1), r.searched) : occurs(word, r.searched);
    });
}

/** The controls, above what `draw` makes of the results that pass them. */
function filtered(all, draw, ...otherControls) {
  const outcome = html('div.stack');
  const count = html('span.faint', {role: 'status'});
  const choose = (key, value) => {
    remember(key, value);
    update();
  };

  function update() {
    const state = address();
    const chosen = facets.filter(([key]) => state.get(key));
    const kept = all
      .filter(searchFor(state.get('find') ?? ''))
      .filter(r => chosen.every(([key, , valuesOf]) => valuesOf(r).includes(state.get(key))));
    count.textContent = `${kept.length < all.length ? `${wholeText(kept.length)} of ` : ''}${dashboard ? counted(all.length, 'series', 'series') : counted(all.length, 'result')}`;
    fill(outcome, kept.length > 0 ? draw(kept) : html('p.card.empty', `No ${dashboard ? 'series' : 'result'} matches.`));
  }

  const lists = facets.map(([key, name, valuesOf]) => {
    const chosen = address().get(key);
    const values = distinct([...all.flatMap(valuesOf), chosen].filter(Boolean)).sort(
      collator.compare,
    );
    const narrows =
      chosen ||
      values.length > 1 ||
      (values.length === 1 && all.some(r => valuesOf(r).length === 0));
    return (
      narrows &&
      choice(name, [['', `Any ${name}`], ...values.map(value => [value, value])], chosen, value =>
        choose(key, value),
      )
    );
  });
  const search = html('input', {
    type: 'search',
    'aria-label': 'Search',
    placeholder: 'Search: log* f32 -backward',
    spellcheck: 'false',
    value: address().get('find'),
    oninput: () => choose('find', search.value),
  });
  update();
  return [html('div.controls', otherControls, search, lists, count), outcome];
}
