// Reassignment: choose topics and brokers, and have the server propose a plan.

/** @import { Item } from './dom.js' */
/** @import { Page } from './main.js' */
import { actionButton, send } from './actions.js';
import { h } from './dom.js';
import { count, plural } from './format.js';
import { Listing } from './listing.js';
import { findTopic, live } from './live.js';
import { card, control, empty, pageHeading } from './parts.js';
import { dropUnrunPlan, movingCard, planCard, review } from './plan.js';
import { redraw } from './redraw.js';
import { href } from './route.js';

const MAX_CHOICES = 200;

// The choices outlive the page, as the plan that comes from them does.
/** @type {Set<string>} by id */
let topics = new Set();
/** @type {Set<number>} */
let brokers = new Set();

/** @type {Page} */
export function reassignPage(opened) {
  const finder = new Listing();
  const moves = new Listing(20);
  const moving = new Listing(20);
  if (opened.has('topic') || topics.size === 0) {
    topics = new Set(opened.getAll('topic').flatMap((name) => findTopic(name)?.id ?? []));
    brokers = new Set(live.state.brokers.filter(({ fenced }) => !fenced).map(({ id }) => id));
    dropUnrunPlan();
  }

  /** @returns {Promise<void>} */
  async function generate() {
    const names = live.state.topics.filter(({ id }) => topics.has(id)).map(({ name }) => name);
    review(await send('POST', 'reassignments/plan', { topics: names, brokers: [...brokers].sort((a, b) => a - b) }));
  }

  return () => {
    const all = live.state.topics.toSorted((a, b) => Number(a.internal) - Number(b.internal));
    if (all.length === 0) return [pageHeading('Reassign partitions'), h('div.card', {}, empty('No topics yet', h('a', { href: href('topics') }, 'Go to the topics')))];
    for (const gone of topics.difference(new Set(all.map(({ id }) => id)))) topics.delete(gone);
    const found = finder.matching(all, ({ name }) => name);
    return [
      pageHeading('Reassign partitions'),
      card('1. Choose', false, h('div.stack', {},
        h('div.columns', {},
          h('fieldset', {}, h('legend', {}, 'Topics to move ', h('span.muted', {}, `${count(topics.size)} chosen`)),
            all.length > 12 && h('div.tools', {}, finder.search('Filter topics')),
            h('div.choices', {}, found.slice(0, MAX_CHOICES).map(({ id, name }) => choice(topics, id, name))),
            found.length > MAX_CHOICES && h('p.muted', {}, `Filter to find the other ${plural(found.length - MAX_CHOICES, 'topic')}.`)),
          h('fieldset', {}, h('legend', {}, 'Brokers to spread them over'),
            h('div.choices', {}, live.state.brokers.map(({ id, rack, fenced }) => choice(brokers, id, `broker-${id}${rack ? ` in zone ${rack}` : ''}${fenced ? ' (fenced)' : ''}`))))),
        h('div.buttons', {},
          actionButton('Generate a plan', { look: 'primary', disabled: topics.size === 0 || brokers.size === 0, run: generate }),
          h('span.muted', {}, 'Nothing moves until you run it.')))),
      planCard(moves),
      movingCard(moving),
    ];
  };
}

/**
 * @template {string | number} Value
 * @param {Set<Value>} chosen
 * @param {Value} value
 * @param {string} label
 * @returns {Item}
 */
function choice(chosen, value, label) {
  /**
   * @param {Event} event
   * @returns {void}
   */
  function onchange(event) {
    if (control(event).checked) chosen.add(value);
    else chosen.delete(value);
    dropUnrunPlan();
    redraw();
  }
  return h('label', { key: value }, h('input', { type: 'checkbox', checked: chosen.has(value), onchange }), label);
}
