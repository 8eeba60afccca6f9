// The forms that create, grow and delete a topic. The cluster judges their values, and its reasons are shown.

/** @import { Topic } from './types.js' */
import { operate } from './actions.js';
import { ask } from './dialog.js';
import { h } from './dom.js';
import { plural } from './format.js';
import { findTopic, live } from './live.js';
import { field } from './parts.js';
import { href } from './route.js';

// The most that Kafka's requests can carry.
const MAX_PARTITIONS = 2 ** 31 - 1;
const MAX_REPLICAS = 2 ** 15 - 1;

/**
 * A form can stay open while its topic is deleted and made again, and must not act on the new one.
 * @param {Topic} topic
 * @returns {string}
 */
function pathOf({ name, id }) {
  if (findTopic(name)?.id !== id) throw new Error(`${name} has been deleted since this form was opened`);
  return `topics/${encodeURIComponent(name)}`;
}

/**
 * @param {string} text
 * @returns {Record<string, string>}
 */
function parseConfig(text) {
  return Object.fromEntries(text.split('\n').filter((line) => line.trim()).map((line) => {
    const at = line.indexOf('=');
    if (at < 1) throw new Error(`a setting is written as key=value, not "${line.trim()}"`);
    return [line.slice(0, at).trim(), line.slice(at + 1).trim()];
  }));
}

/** @returns {void} */
export function askNewTopic() {
  const brokers = live.state.brokers.filter(({ fenced }) => !fenced).length;
  const nameIn = (/** @type {FormData} */ values) => String(values.get('name')).trim();
  ask({
    title: 'Create a topic',
    body: () => [
      field('Name', { name: 'name' }),
      h('div.pair', {},
        field('Partitions', { name: 'partitions', type: 'number', min: 1, max: MAX_PARTITIONS, value: 3 }),
        field('Replicas', { name: 'replicas', type: 'number', min: 1, max: MAX_REPLICAS, value: Math.max(1, Math.min(3, brokers)) })),
      h('label.field', {}, 'Settings', h('textarea', { name: 'config', rows: 3, spellcheck: 'false', placeholder: 'min.insync.replicas=2' }),
        h('span.muted', {}, 'Optional. One key=value on each line, by Kafka’s names.')),
    ],
    confirm: 'Create',
    name: (values) => `Create ${nameIn(values)}`,
    async submit(values) {
      const config = parseConfig(String(values.get('config')));
      await operate('POST', 'topics', { name: nameIn(values), partitions: Number(values.get('partitions')), replication_factor: Number(values.get('replicas')), config });
    },
    next: (values) => href('topic', { name: nameIn(values) }),
  });
}

/**
 * @param {Topic} topic
 * @returns {void}
 */
export function askMorePartitions(topic) {
  const { name, partitions: { length } } = topic;
  ask({
    title: `Add partitions to ${name}`,
    body: () => [
      h('p', {}, `It has ${plural(length, 'partition')}. They can never be fewer, and a key may go to another partition afterwards.`),
      field('New total', { name: 'count', type: 'number', min: length + 1, max: MAX_PARTITIONS, value: length + 1 }),
    ],
    confirm: 'Add',
    name: () => `Add partitions to ${name}`,
    submit: async (values) => operate('POST', `${pathOf(topic)}/partitions`, { count: Number(values.get('count')) }),
  });
}

/**
 * @param {Topic} topic
 * @returns {void}
 */
export function askToDelete(topic) {
  const { name, partitions } = topic;
  ask({
    title: `Delete ${name}?`,
    body: () => h('p', {}, `Every record in its ${plural(partitions.length, 'partition')} is deleted. This cannot be undone.`),
    confirm: 'Delete',
    dangerous: true,
    name: () => `Delete ${name}`,
    submit: async () => operate('DELETE', pathOf(topic)),
    next: () => href('topics'),
  });
}
