// Making elements. Strings only ever become text nodes and attribute values.

/** Children may be nested in lists; null, undefined, false and '' are left out. */
function fill(node, ...children) {
  node.replaceChildren();
  for (const child of children.flat(Infinity)) {
    if (child != null && child !== false && child !== '') node.append(child);
  }
  return node;
}

/** `name` is 'tag.class.class'. The first argument after it may be an object of attributes. */
const maker =
  namespace =>
  (name, ...rest) => {
    const [tag, ...classes] = name.split('.');
    const node = document.createElementNS(namespace, tag);
    const attributes = rest[0]?.constructor === Object ? rest.shift() : {};
    for (const [key, value] of Object.entries(attributes)) {
      if (typeof value === 'function') node.addEventListener(key.slice(2), value);
      else if (value != null && value !== false) node.setAttribute(key, value);
    }
    if (classes.some(Boolean)) node.classList.add(...classes.filter(Boolean));
    return fill(node, rest);
  };

const html = maker('http://www.w3.org/1999/xhtml');
const svg = maker('http://www.w3.org/2000/svg');

const note = (...text) => html('p.note', text);
const section = (title, ...body) => html('section', html('h2', title), body);
const sideBySide = (...parts) => html('div.side-by-side', parts);

/** Each is [name, value, remark]; those without a value are left out. */
function tiles(...items) {
  return html(
    'dl.tiles',
    items
      .filter(item => item?.[1])
      .map(([name, value, remark]) =>
        html('div', html('dt', name), html('dd.figure', value), remark && html('dd.faint', remark)),
      ),
  );
}

function facts(pairs) {
  return html(
    'dl.facts',
    pairs
      .filter(([, value]) => value)
      .map(([name, value]) => [html('dt', name), html('dd', value)]),
  );
}

/** `options` are [value, text]. */
function choice(label, options, chosen, onChoose) {
  return html(
    'select',
    {'aria-label': label, onchange: event => onChoose(event.target.value)},
    options.map(([value, text]) => html('option', {value, selected: value === chosen}, text)),
  );
}

/** A list with its name beside it, whose value is kept in the address. */
const setting = (key, label, options, chosen, onChoose) =>
  html(
    'label',
    html('span.faint', label),
    choice(label, options, chosen, value => {
      remember(key, value);
      onChoose(value);
    }),
  );

function command(text) {
  const code = html('code', text);
  const button = html(
    'button',
    {
      type: 'button',
      onclick: async () => {
        getSelection().selectAllChildren(code);
        // Pages served over plain HTTP have no clipboard.
        try {
          await navigator.clipboard.writeText(text);
          button.textContent = 'Copied';
        } catch {
          button.textContent = 'Selected';
        }
      },
    },
    'Copy',
  );
  return html('div.command', code, button);
}
