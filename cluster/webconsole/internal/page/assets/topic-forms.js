// The forms that create, grow and delete a topic. The cluster judges their values, and its reasons are shown.

/** @import { Item, Props } from './dom.js' */
/** @import { Topic } from './types.js' */
import { operate } from './actions.js';
import { ask } from './dialog.js';
import { h } from './dom.js';
import { plural } from './format.js';
import { live } from './live.js';
import { href } from './route.js';

/**
 * @param {string} label
 * @param {Props} props
 * @returns {Item}
 */
function field(label, props) {
  return h('label.field', {}, label, h('input', { required: true, autocomplete: 'off', spellcheck: 'false', ...props }));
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
  ask({
    title: 'Create a topic',
    body: [
      field('Name', { name: 'name' }),
      h('div.pair', {},
        field('Partitions', { name: 'partitions', type: 'number', min: 1, value: 3 }),
        field('Replicas', { name: 'replicas', type: 'number', min: 1, value: Math.max(1, Math.min(3, brokers)) })),
      h('label.field', {}, 'Settings', h('textarea', { name: 'config', rows: 3, spellcheck: 'false', placeholder: 'min.insync.replicas=2' }),
        h('span.muted', {}, 'Optional. One key=value on each line, by Kafka’s names.')),
    ],
    confirm: 'Create',
    async submit(values) {
      const name = String(values.get('name')).trim();
      const config = parseConfig(String(values.get('config')));
      await operate('POST', 'topics', { name, partitions: Number(values.get('partitions')), replication_factor: Number(values.get('replicas')), config });
      location.hash = href('topic', { name });
    },
  });
}

/**
 * @param {Topic} topic
 * @returns {void}
 */
export function askMorePartitions({ name, partitions: { length } }) {
  ask({
    title: `Add partitions to ${name}`,
    body: [
      h('p', {}, `It has ${plural(length, 'partition')}. They can never be fewer, and a key may go to another partition afterwards.`),
      field('New total', { name: 'count', type: 'number', min: length + 1, value: length + 1 }),
    ],
    confirm: 'Add',
    submit: (values) => operate('POST', `topics/${encodeURIComponent(name)}/partitions`, { count: Number(values.get('count')) }),
  });
}

/**
 * @param {Topic} topic
 * @returns {void}
 */
export function askToDelete({ name, partitions }) {
  ask({
    title: `Delete ${name}?`,
    body: h('p', {}, `Every record in its ${plural(partitions.length, 'partition')} is deleted. This cannot be undone.`),
    confirm: 'Delete',
    dangerous: true,
    async submit() {
      await operate('DELETE', `topics/${encodeURIComponent(name)}`);
      location.hash = href('topics');
    },
  });
}
