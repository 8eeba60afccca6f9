// The form that injects any fault. The server says which verbs there are and what each takes, and judges the values.

/** @import { Content, Item } from './dom.js' */
/** @import { FaultRequest, Key, Verb } from './types.js' */
import { ask } from './dialog.js';
import { h } from './dom.js';
import { duration, inject } from './faults.js';
import { live } from './live.js';
import { field } from './parts.js';

const MAX_SUGGESTIONS = 200;

/** @type {Record<string, string>} */
export const HINTS = {
  kill: 'Ends the process at once',
  stop: 'Shuts down gracefully, and hands over its partitions first',
  'power-loss': 'Ends silently, and loses what was not synced',
  wipe: 'Kills it, and empties its disk',
  pause: 'Freezes the process, as a long garbage collection does',
  start: 'Starts a node that is down, or adds a broker',
  roll: 'Restarts the nodes in turn, and waits for full ISRs after each',
  isolate: 'Cuts it off from other nodes and from clients',
  partition: 'Cuts the links between the sides',
  delay: 'Slows its links, or holds single requests',
  'packet-loss': 'Loses packets, which TCP sends again late',
  'drop-response': 'Lets a request take effect, and closes the connection in place of the answer',
  error: 'Answers a request with one of Kafka’s errors, and the request has no effect',
  throttle: 'Answers as a broker does to a client over its quota',
  'disk-full': 'Fails its writes, which halts it',
  'disk-slow': 'Slows each read, write and sync',
  corrupt: 'Flips one byte in a segment, for good',
  'clock-jump': 'Moves its wall clock, back if the time is negative',
  reassign: 'Starts to move a partition to other brokers',
  elect: 'Holds an election in every partition that needs it',
  rebalance: 'One more member joins, and leaves when the fault is undone',
  'move-leader': 'Makes an in-sync replica the leader and the preferred leader',
  evict: 'Removes one member from a group',
  'delete-records': 'Deletes a partition’s oldest records, for good',
  revoke: 'Denies a user an operation, on a cluster that has ACLs',
};

/** @type {Record<Verb['object'], {label: string, help: string, suggest: () => string[]}>} */
const OBJECTS = {
  nodes: { label: 'who', help: 'names with commas between them, such as broker-1, leader(orders/0) or client(billing)', suggest: selectors },
  sides: { label: 'sides', help: 'two or more, such as broker-1 | broker-2, broker-3, clients', suggest: () => [] },
  partition: { label: 'partition', help: 'such as orders/0', suggest: partitions },
  group: { label: 'group', help: '', suggest: () => live.state.groups.map(({ name }) => name) },
  user: { label: 'user', help: '', suggest: () => [] },
  election: { label: 'election', help: 'preferred or unclean', suggest: () => ['preferred', 'unclean'] },
};

/** @type {Partial<Record<Key['type'], string>>} */
const PLACEHOLDERS = { duration: 'such as 500ms', numbers: 'such as 2, 3', names: 'such as brokers' };

/** @returns {string[]} */
function partitions() {
  return live.state.topics.filter(({ internal }) => !internal).flatMap((topic) => topic.partitions.map(({ partition }) => `${topic.name}/${partition}`));
}

/** @returns {string[]} */
function selectors() {
  return [
    ...live.nodes.map(({ name }) => name), 'brokers', 'controllers', 'clients', 'any-broker', 'active-controller',
    ...new Set(live.nodes.flatMap(({ zone }) => (zone ? `zone(${zone})` : []))),
    ...live.state.groups.map(({ name }) => `coordinator(${name})`),
    ...partitions().map((name) => `leader(${name})`),
  ];
}

/**
 * @param {string} text
 * @param {string} separator which does not count between brackets, where a client's or a group's name may hold it
 * @returns {string[]}
 */
function split(text, separator) {
  return text.split(new RegExp(`[${separator}](?![^(]*\\))`)).map((part) => part.trim()).filter(Boolean);
}

/**
 * @param {FormData} values
 * @returns {Verb}
 */
function verbIn(values) {
  return live.info.verbs.find(({ name }) => name === values.get('verb')) ?? live.info.verbs[0];
}

/**
 * @param {Verb} verb
 * @returns {Key[]}
 */
function keysOf({ takes }) {
  return takes.flatMap((name) => live.info.keys.filter((key) => key.name === name));
}

/**
 * @param {Key} key
 * @param {boolean} required
 * @returns {Item}
 */
function keyField({ name, type, help }, required) {
  if (type === 'flag') return h('label', { key: name }, h('input', { type: 'checkbox', name }), name, h('span.muted', {}, help));
  return field(required ? name : `${name} (optional)`, { name, required, type: type === 'number' ? 'number' : 'text', placeholder: PLACEHOLDERS[type] }, help);
}

/**
 * @param {Verb} verb
 * @param {string} who
 * @returns {Content}
 */
function fields(verb, who) {
  const { label, help, suggest } = OBJECTS[verb.object];
  return [
    h('label.field', {}, 'verb', h('select', { name: 'verb' }, live.info.verbs.map(({ name }) => h('option', { value: name }, name))), h('span.muted', {}, HINTS[verb.name])),
    h('div', { key: verb.object },
      field(label, { name: 'who', list: 'suggestions', value: verb.object === 'nodes' ? who : '' }, help),
      h('datalist', { id: 'suggestions' }, suggest().slice(0, MAX_SUGGESTIONS).map((value) => h('option', { value })))),
    h('div.keys', {},
      keysOf(verb).map((key) => keyField(key, verb.needs.includes(key.name))),
      verb.timed && field('for (optional)', { name: 'for', required: false, value: duration(), placeholder: 'until undone' }, 'undo it after this long, such as 20s')),
  ];
}

/**
 * @param {Key} key
 * @param {string} text
 * @returns {FaultRequest[string]}
 */
function valueOf({ name, type }, text) {
  switch (type) {
    case 'flag': return true;
    case 'number': return Number(text);
    case 'names': return split(text, ',');
    case 'numbers':
      if (!/^\d[\d\s,]*$/.test(text)) throw new Error(`"${name}" takes whole numbers, such as 2, 3`);
      return split(text, ', ').map(Number);
    default: return text;
  }
}

/**
 * @param {FormData} values
 * @returns {FaultRequest}
 */
function requestIn(values) {
  const verb = verbIn(values);
  const typed = (/** @type {string} */ name) => String(values.get(name) ?? '').trim();
  /** @type {FaultRequest} */
  const request = { verb: verb.name, for: typed('for') || undefined };
  if (verb.object === 'sides') request.sides = split(typed('who'), '|').map((side) => split(side, ','));
  else request.who = verb.object === 'nodes' ? split(typed('who'), ',') : typed('who');
  for (const key of keysOf(verb)) {
    if (typed(key.name)) request[key.name.replaceAll('-', '_')] = valueOf(key, typed(key.name));
  }
  return request;
}

/**
 * @param {string} who the nodes to begin with
 * @returns {void}
 */
export function askForFault(who = '') {
  ask({
    title: 'Inject a fault',
    body: (values) => fields(verbIn(values), who),
    confirm: 'Inject',
    dangerous: true,
    name: (values) => `Inject ${values.get('verb')} ${values.get('who')}`,
    submit: async (values) => inject(requestIn(values)),
  });
}
