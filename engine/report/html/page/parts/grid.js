// A table that sorts, and shows its rows a part at a time.

const collator = new Intl.Collator('en', {numeric: true});

/** Rows with no value come last, either way. */
function sortedRows(rows, {value}, descending) {
  const sign = descending ? -1 : 1;
  const order = ([a], [b]) =>
    a == null || b == null
      ? (a == null) - (b == null)
      : sign * (typeof a === 'string' ? collator.compare(a, b) : a - b);
  return rows
    .map(row => [value(row), row])
    .sort(order)
    .map(([, row]) => row);
}

/**
 * A column has a `title` and `cell(row)`. With `value(row)` it sorts under its `key`, and is left
 * out when no row has a value, as it is when no row `has(row)`. `kind` is its cells' classes.
 * Each `footnote(row)` is given once, below. `remembers` keeps the order in the address.
 */
function grid(allColumns, allRows, {first = 10, remembers = false} = {}) {
  const more = 200;
  const isFilled = ({value, has}) => allRows.some(has ?? (row => !value || value(row) != null));
  const columns = allColumns.filter(column => column && isFilled(column));
  const heads = columns.map(column =>
    html(
      `th.${column.kind ?? ''}`,
      {scope: 'col', title: column.hint},
      column.key
        ? html('button', {type: 'button', onclick: () => sortBy(column)}, column.title)
        : column.title,
    ),
  );
  const body = html('tbody');
  const count = html('span.faint', {role: 'status'});
  const button = html('button', {type: 'button', onclick: () => show(more)});
  const foot = html('div.more', button, count);
  const footnotes = columns.flatMap(({footnote}) => (footnote ? allRows.map(footnote) : []));
  let order = remembers ? address().get('sort') : null;
  let rows;

  function show(extra) {
    for (const row of rows.slice(body.rows.length, body.rows.length + extra)) {
      body.append(
        html(
          'tr',
          columns.map(column =>
            html(`td.${column.kind ?? ''}`, {'data-title': column.title}, [column.cell(row)]),
          ),
        ),
      );
    }
    const left = rows.length - body.rows.length;
    foot.hidden = left === 0;
    button.textContent = `Show ${Math.min(left, more)} more`;
    count.textContent = `${wholeText(body.rows.length)} of ${wholeText(rows.length)}`;
  }

  function arrange() {
    const descending = order?.startsWith('-');
    const sorted = columns.find(({key}) => key && order === (descending ? `-${key}` : key));
    heads.forEach((head, i) => {
      head.ariaSort = columns[i] !== sorted ? null : descending ? 'descending' : 'ascending';
    });
    rows = sorted ? sortedRows(allRows, sorted, descending) : allRows;
    fill(body);
    show(first);
  }

  /** Figures start with the largest, and words with A. */
  function sortBy({key, kind}) {
    const [start, reverse] = kind?.includes('number') ? [`-${key}`, key] : [key, `-${key}`];
    order = order === start ? reverse : start;
    if (remembers) remember('sort', order);
    arrange();
  }

  arrange();
  return html(
    'div.card.grid',
    html('div.scrolls', html('table', html('thead', html('tr', heads)), body)),
    distinct(footnotes).map(footnote => footnote && note(footnoteText(footnote))),
    foot,
  );
}

/** A Document from the engine, which words it as it does for a terminal. */
function blocks(list) {
  const span = ([text, tone] = ['', '']) =>
    resultsById.has(text.trim())
      ? html('a.id', {href: linkTo({case: text.trim()})}, text)
      : html(`span.${tone}`, text);
  return list.map(({spans, lines, columns, rows, footnote}) => {
    if (spans) return html('p', spans.map(span));
    if (lines) return html('pre', lines.join('\n'));
    return grid(
      columns.map(([title, isNumber], i) => ({
        title,
        kind: isNumber ? 'number' : '',
        has: row => row[i]?.[0],
        cell: row => span(row[i]),
        footnote: () => footnote,
      })),
      rows,
      {first: 12},
    );
  });
}
