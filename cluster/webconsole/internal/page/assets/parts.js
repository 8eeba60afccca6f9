// Small parts that several pages use.

/** @import { Content, Item } from './dom.js' */
/** @import { Partition } from './types.js' */
import { h } from './dom.js';
import { findBroker } from './live.js';
import { href } from './route.js';

/** @typedef {'good' | 'warn' | 'bad' | 'plain' | 'blue' | 'purple'} Tone */

/**
 * @param {import('./health.js').Verdict} verdict
 * @returns {Item}
 */
export function badge({ tone, text, hint }) {
  return h('span.badge', { class: tone, title: hint }, text);
}

/**
 * @param {Content} title
 * @param {...Content} tools
 * @returns {Item}
 */
export function pageHeading(title, ...tools) {
  return h('div.heading', {}, h('h1', {}, title), h('div.buttons', {}, ...tools));
}

/**
 * @param {string} page
 * @param {string} label
 * @param {string} name
 * @returns {Content} a title such as "Topics / orders"
 */
export function below(page, label, name) {
  return [h('a.crumb', { href: href(page) }, label), h('span.crumb', { 'aria-hidden': 'true' }, ' / '), h('bdi', {}, name)];
}

/**
 * @param {string} title
 * @param {Content} tools
 * @param {...Content} content
 * @returns {Item}
 */
export function card(title, tools, ...content) {
  return h('section.card', { 'aria-label': title }, h('div.heading', {}, h('h2', {}, title), tools), ...content);
}

/**
 * @param {string} headline
 * @param {...Content} advice
 * @returns {Item}
 */
export function empty(headline, ...advice) {
  return h('div.empty', {}, h('strong', {}, headline), ...advice);
}

/**
 * @param {[label: string, value: Content, tone?: Tone | false][]} list
 * @returns {Item}
 */
export function figures(list) {
  return h('dl.figures', {}, list.map(([label, value, tone]) => h('div', {}, h('dt', {}, label), h('dd', { class: tone }, value))));
}

/**
 * @param {string[]} list
 * @returns {Item} as a client takes them, with line breaks only after the commas
 */
export function addresses(list) {
  return h('code', {}, list.map((address, i) => [i > 0 && ',', h('wbr'), address]));
}

/**
 * @param {'topic' | 'group'} page
 * @param {string} name
 * @returns {Item}
 */
export function linkTo(page, name) {
  return h('a', { href: href(page, { name }) }, name);
}

/**
 * @param {string} text
 * @param {boolean} stale
 * @returns {Content} marked if it is only the last one known
 */
export function lastKnown(text, stale) {
  return h('span', { class: stale && 'last-known', title: stale && 'The last value known: its broker does not answer' }, text);
}

/**
 * @param {Partition} partition
 * @returns {Item} its replicas in their order of preference, each drawn by its role
 */
export function replicas({ replicas: ids, leader, isr, adding, removing }) {
  return h('span.replicas', {}, ids.map((id) => {
    const sign = adding.includes(id) ? '+' : removing.includes(id) ? '−' : '';
    const [look, role] = id === leader ? ['leader', 'leader']
      : sign ? ['moving', sign === '+' ? 'being added' : 'being removed']
        : isr.includes(id) ? ['', 'in sync'] : ['behind', 'out of sync'];
    const rack = findBroker(id)?.rack;
    const label = `broker ${id}${rack ? ` in zone ${rack}` : ''}: ${role}`;
    return h('span.replica', { key: id, class: look, role: 'img', title: label, 'aria-label': label }, sign, id);
  }));
}

/**
 * @param {string} label
 * @param {import('./dom.js').Props} props
 * @param {[value: string, text: string][]} options
 * @returns {Item}
 */
export function select(label, props, options) {
  return h('label', {}, label, h('select', props, options.map(([value, text]) => h('option', { key: value, value }, text))));
}

/**
 * @param {string} label
 * @param {import('./dom.js').Props} props
 * @param {string} [help]
 * @returns {Item} a form's input, which must be filled in unless props say otherwise
 */
export function field(label, props, help) {
  return h('label.field', { key: props.name }, label, h('input', { required: true, autocomplete: 'off', spellcheck: 'false', ...props }), help && h('span.muted', {}, help));
}

/**
 * @param {Event} event
 * @returns {HTMLInputElement} the control that it came from
 */
export function control(event) {
  return /** @type {HTMLInputElement} */ (event.target);
}
