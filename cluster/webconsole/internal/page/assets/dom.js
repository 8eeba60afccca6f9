// Describes elements, and brings the document in line with a description while touching as little as it can.
// An element that stays keeps its focus, typed text, selection, scroll position and open state.
// A string only ever becomes a text node or an attribute's value: nothing here parses markup.

/**
 * Attributes, "key" to tell siblings apart, and listeners such as "onclick". False and undefined leave one out.
 * @typedef {Record<string, string | number | boolean | undefined | ((event: never) => unknown)>} Props
 */
/** @typedef {{tag: string, props: Props, children: Item[], text?: string, node?: Element | Text}} Item */
/** @typedef {Item | string | number | false | null | undefined} Leaf */
/** @typedef {Leaf | (Leaf | (Leaf | Leaf[])[])[]} Content */

const SVG = 'http://www.w3.org/2000/svg';

/** @type {WeakMap<Element, Item[]>} */
const shown = new WeakMap();
/** @type {WeakMap<EventTarget, Props>} */
const currentProps = new WeakMap();

/**
 * Describes an element.
 * @param {string} selector a tag and its classes, such as "td.number"
 * @param {Props} props
 * @param {...Content} content
 * @returns {Item}
 */
export function h(selector, props = {}, ...content) {
  const [tag, ...classes] = selector.split('.');
  const names = [...classes, props.class].filter(Boolean).join(' ');
  return { tag, props: { ...props, class: names || undefined }, children: itemsOf(content) };
}

/**
 * Makes an element's children match the content.
 * @param {Element} root
 * @param {...Content} content
 * @returns {void}
 */
export function render(root, ...content) {
  const items = itemsOf(content);
  patchChildren(root, shown.get(root) ?? [], items);
  shown.set(root, items);
}

/**
 * What is left out still takes a place, as empty text, so that its siblings keep theirs when it comes and goes.
 * @param {Content[]} content
 * @returns {Item[]}
 */
function itemsOf(content) {
  return content.flat(3).map((leaf) => {
    if (leaf && typeof leaf === 'object') return leaf;
    return { tag: '', props: {}, children: [], text: leaf === false ? '' : String(leaf ?? '') };
  });
}

/**
 * @param {Item[]} items
 * @returns {Map<string, Item>} in the items' order
 */
function byIdentity(items) {
  const found = new Map();
  let place = 0;
  for (const item of items) {
    let identity = item.props.key === undefined ? `${item.tag} at ${place++}` : `${item.tag} is ${item.props.key}`;
    while (found.has(identity)) identity += ' again';
    found.set(identity, item);
  }
  return found;
}

/**
 * @param {Element} parent
 * @param {Item[]} before
 * @param {Item[]} after
 * @returns {void}
 */
function patchChildren(parent, before, after) {
  const old = byIdentity(before);
  const wanted = byIdentity(after);
  // Removing comes first, so that no survivor has to move: a moved element loses focus.
  for (const [identity, item] of old) {
    if (!wanted.has(identity)) item.node?.remove();
  }
  let next = parent.firstChild;
  for (const [identity, item] of wanted) {
    const node = patch(parent, old.get(identity), item);
    if (node === next) next = node.nextSibling;
    else parent.insertBefore(node, next);
  }
}

/**
 * @param {Element} parent
 * @param {Item | undefined} before
 * @param {Item} item
 * @returns {Element | Text}
 */
function patch(parent, before, item) {
  const node = before?.node ?? create(parent, item.tag);
  item.node = node;
  if (node instanceof Text) {
    if (node.data !== item.text) node.data = item.text ?? '';
    return node;
  }
  const old = before?.props ?? {};
  currentProps.set(node, item.props);
  for (const name of Object.keys({ ...old, ...item.props })) {
    const value = item.props[name];
    if (name === 'key' || value === old[name]) continue;
    if (name.startsWith('on')) node.addEventListener(name.slice(2), dispatch);
    else if (value === undefined || value === false) node.removeAttribute(name);
    else node.setAttribute(name, value === true ? '' : String(value));
  }
  patchChildren(node, before?.children ?? [], item.children);
  // A control that was used no longer follows its attributes. It is set only when its description changes, and so keeps what is typed.
  for (const name of ['value', 'checked']) {
    const value = item.props[name];
    if (value !== old[name] && value !== undefined && Reflect.get(node, name) !== value) Reflect.set(node, name, value);
  }
  return node;
}

/**
 * @param {Element} parent
 * @param {string} tag
 * @returns {Element | Text}
 */
function create(parent, tag) {
  if (tag === '') return new Text();
  return tag === 'svg' || parent.namespaceURI === SVG ? document.createElementNS(SVG, tag) : document.createElement(tag);
}

/**
 * Calls the listener of the element's latest description.
 * @param {Event} event
 * @returns {void}
 */
function dispatch(event) {
  const listener = event.currentTarget && currentProps.get(event.currentTarget)?.[`on${event.type}`];
  if (typeof listener === 'function') listener(/** @type {never} */ (event));
}
