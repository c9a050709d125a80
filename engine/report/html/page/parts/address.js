// The URL's fragment holds the whole state of the page: `#cases&find=relu`, `#case=ID&backend=mine`.
// Its first key names the view.

function fragmentOf(entries) {
  const encoded = text =>
    encodeURIComponent(text).replace(/%(2F|2C|3A|3D|40)/g, decodeURIComponent);
  const part = ([key, value]) =>
    value === '' ? encoded(key) : `${encoded(key)}=${encoded(value)}`;
  return `#${[...entries].map(part).join('&')}`;
}

/** A plus sign in an id is not a space. */
const address = () => new URLSearchParams(location.hash.slice(1).replaceAll('+', '%2B'));

const linkTo = state => fragmentOf(Object.entries(state));

/** Changes the address without redrawing, or adding to the browser's history. */
function remember(key, value) {
  const state = address();
  if (value) state.set(key, value);
  else state.delete(key);
  history.replaceState(history.state, '', fragmentOf(state));
}

function linkToCase(r) {
  const state = {case: r.id};
  if (dashboard) return linkTo(state);
  const siblings = resultsById.get(r.id);
  if (siblings.some(sibling => sibling.backend !== r.backend)) state.backend = r.backend;
  if (siblings.some(sibling => sibling.context !== r.context)) state.sweep = r.context + 1;
  return linkTo(state);
}
