// Saves a chart, with its title and legend, as a picture that needs nothing of the page.

const paints = [
  'fill',
  'opacity',
  'stroke',
  'stroke-width',
  'stroke-dasharray',
  'stroke-linecap',
  'stroke-linejoin',
];

/** A copy whose style is in its attributes, and whose links and nested svgs are plain groups. */
function standalone(node) {
  const style = getComputedStyle(node);
  if (style.display === 'none') return null;
  if (node.matches('svg, a')) {
    const group = svg('g', [...node.children].map(standalone));
    if (!node.matches('svg svg')) return group;
    const box = ['x', 'y', 'width', 'height'].map(name => [name, node.getAttribute(name)]);
    group.setAttribute('clip-path', 'url(#inside)');
    return [svg('clipPath', {id: 'inside'}, svg('rect', Object.fromEntries(box))), group];
  }
  const copy = node.cloneNode(true);
  copy.removeAttribute('class');
  for (const name of node.matches('text') ? ['fill', 'font-size', 'font-weight'] : paints) {
    copy.setAttribute(name, style.getPropertyValue(name).replaceAll('px', ''));
  }
  return copy;
}

/** Each line of an element's text, where the browser has put it. */
function textsOf(element, origin) {
  const {color, fontSize, fontWeight} = getComputedStyle(element);
  const range = document.createRange();
  const letters = [...element.childNodes].flatMap(node =>
    node.data.split('').map((letter, i) => {
      range.setStart(node, i);
      range.setEnd(node, i + 1);
      return {letter, box: range.getBoundingClientRect()};
    }),
  );
  return [...groupBy(letters, ({box}) => Math.round(box.bottom)).values()].map(line => {
    const {left, top, height} = line[0].box;
    const place = {x: left - origin.left, y: top + 0.8 * height - origin.top};
    const font = {fill: color, 'font-size': Number.parseFloat(fontSize), 'font-weight': fontWeight};
    return svg('text', {...place, ...font}, line.map(({letter}) => letter).join(''));
  });
}

function pictureOf(figure) {
  const origin = figure.getBoundingClientRect();
  const [width, height] = [origin.width, origin.height].map(Math.ceil);
  const placed = part => {
    const {left, top} = part.getBoundingClientRect();
    const transform = `translate(${left - origin.left} ${top - origin.top})`;
    return svg('g', {transform}, [standalone(part)]);
  };
  const picture = svg(
    'svg',
    {width, height, viewBox: `0 0 ${width} ${height}`, 'font-family': 'Arial, Helvetica, sans-serif'},
    svg('rect', {width, height, fill: getComputedStyle(figure).backgroundColor}),
    [...figure.querySelectorAll('figcaption > *, .legend span')].map(one => textsOf(one, origin)),
    [...figure.querySelectorAll('.frame > svg, .key')].map(placed),
  );
  return {width, height, text: new XMLSerializer().serializeToString(picture)};
}

/** At three pixels to one, for a slide. The page's policy lets an image come only from `data:`. */
async function pngOf({width, height, text}) {
  const image = new Image();
  image.src = `data:image/svg+xml,${encodeURIComponent(text)}`;
  await image.decode();
  const canvas = html('canvas', {width: 3 * width, height: 3 * height});
  canvas.getContext('2d').drawImage(image, 0, 0, canvas.width, canvas.height);
  return new Promise(done => canvas.toBlob(done));
}

function saveButtons(frame) {
  async function save(kind) {
    const figure = frame.closest('figure');
    const picture = pictureOf(figure);
    const blob =
      kind === 'svg' ? new Blob([picture.text], {type: 'image/svg+xml'}) : await pngOf(picture);
    const words = figure.querySelector('h3').textContent.match(/[\p{L}\p{N}]+/gu) ?? ['chart'];
    const href = URL.createObjectURL(blob);
    html('a', {href, download: `${words.join('-').slice(0, 100)}.${kind}`}).click();
    setTimeout(() => URL.revokeObjectURL(href), 60000);
  }
  return html(
    'div.save',
    ['svg', 'png'].map(kind => {
      const title = `Save as ${kind.toUpperCase()}`;
      return html(
        'button',
        {type: 'button', title, 'aria-label': title, onclick: () => save(kind)},
        kind.toUpperCase(),
      );
    }),
  );
}
