// One topic: its traffic, its partitions and the groups that read it.

/** @import { Item } from './dom.js' */
/** @import { Page } from './main.js' */
/** @import { Partition, Topic } from './types.js' */
import { actionButton, operate } from './actions.js';
import { trafficCharts } from './chart.js';
import { h } from './dom.js';
import { durationChoice, injectForAWhile } from './faults.js';
import { bytes, count } from './format.js';
import { conditionOf, partitionVerdict, tally } from './health.js';
import { Listing } from './listing.js';
import { findNode, findTopic, live } from './live.js';
import { badge, below, card, empty, figures, lastKnown, linkTo, pageHeading, replicas } from './parts.js';
import { href } from './route.js';
import { askMorePartitions, askToDelete } from './topic-forms.js';
import { offsetsIn, sizeOf } from './topics.js';

/** @type {Page} */
export function topicPage() {
  const listing = new Listing();
  return (params) => {
    const name = params.get('name') ?? '';
    const topic = findTopic(name);
    const title = below('topics', 'Topics', name);
    if (!topic) return [pageHeading(title), h('div.card', {}, empty('There is no such topic', h('p', {}, 'It may have been deleted.')))];
    const shown = topic.partitions.filter((partition) => !listing.options.ailing || conditionOf(partition) !== 'sound');
    return [
      pageHeading(title, tools(topic)),
      summary(topic),
      !topic.internal && trafficCharts(live.throughput.topic === name ? live.throughput.samples : []),
      card('Partitions', h('div.buttons.wide', {}, listing.checkbox('ailing', 'Only those not in sync'), live.info.faults && durationChoice()),
        shown.length > 0 ? table(listing, name, shown) : empty('Every partition is in sync')),
    ];
  };
}

/**
 * @param {Topic} topic
 * @returns {import('./dom.js').Leaf[]}
 */
function tools(topic) {
  const { name, internal, partitions } = topic;
  const balanced = tally(partitions).displaced === 0;
  return [
    h('a.button', { href: href('records', { topic: name }) }, 'Browse records'),
    !internal && actionButton('Add partitions', { run: () => askMorePartitions(topic) }),
    actionButton('Elect preferred leaders', {
      disabled: balanced,
      hint: balanced ? 'Every first replica that is in sync already leads' : 'Gives each partition back to its first replica',
      run: () => operate('POST', 'elections', { topic: name }),
    }),
    h('a.button', { href: href('reassign', { topic: name }) }, 'Reassign'),
    !internal && actionButton('Delete', { name: 'Delete topic', look: 'danger', run: () => askToDelete(topic) }),
  ];
}

/**
 * @param {Topic} topic
 * @returns {Item}
 */
function summary({ name, partitions }) {
  const { unavailable, refusing, short } = tally(partitions);
  const stale = partitions.some((partition) => partition.stale);
  const readers = live.state.groups.filter(({ offsets }) => offsets.some(({ topic }) => topic === name));
  return h('section.card', { 'aria-label': 'Summary' },
    figures([
      ['Partitions', count(partitions.length)],
      ['Unavailable', count(unavailable), unavailable > 0 && 'bad'],
      ['Under min ISR', count(refusing), refusing > 0 && 'bad'],
      ['Under-replicated', count(short), short > 0 && 'warn'],
      ['Offsets held', lastKnown(count(offsetsIn(partitions)), stale)],
      ['Size', lastKnown(bytes(sizeOf(partitions)), stale)],
      ['Groups', count(readers.length)],
    ]),
    readers.length > 0 && h('p.muted.readers', {}, 'Read by ',
      readers.slice(0, 10).map((group, i) => [i > 0 && ', ', h('bdi', {}, linkTo('group', group.name))]), readers.length > 10 && ' and others'));
}

/**
 * @param {Listing} listing
 * @param {string} topic
 * @param {Partition[]} partitions
 * @returns {Item}
 */
function table(listing, topic, partitions) {
  return listing.table(partitions, ({ partition }) => partition, [
    { title: 'Partition', look: 'narrow', cell: ({ partition }) => h('a', { href: href('records', { topic, partition }), title: 'Browse its records' }, partition) },
    { title: 'State', look: 'state', cell: (partition) => badge(partitionVerdict(partition)) },
    { title: 'Leader', look: 'nowrap', cell: ({ leader }) => (leader < 0 ? 'none' : `broker-${leader}`) },
    { title: 'Replicas', cell: replicas },
    { title: 'ISR', look: 'nowrap', cell: ({ isr }) => isr.toSorted((a, b) => a - b).join(', ') || 'none' },
    { title: 'Min ISR', look: 'number', cell: (partition) => count(partition.min_isr) },
    { title: 'Epoch', look: 'number', cell: ({ epoch }) => count(epoch), rank: ({ epoch }) => epoch },
    { title: 'Start', look: 'number', cell: ({ start, stale }) => lastKnown(count(start), stale) },
    { title: 'End', look: 'number', cell: ({ end, stale }) => lastKnown(count(end), stale), rank: ({ end }) => end },
    { title: 'Size', look: 'number', cell: (partition) => lastKnown(bytes(partition.bytes), partition.stale), rank: (partition) => partition.bytes },
    live.info.faults && { title: 'Fault', look: 'number', cell: (partition) => killButton(topic, partition) },
  ]);
}

/**
 * @param {string} topic
 * @param {Partition} partition
 * @returns {Item} kills the broker that the row shows, even if another leads by now
 */
function killButton(topic, { partition, leader }) {
  const node = findNode(leader);
  return actionButton('Kill leader', {
    name: `Kill leader of ${topic}/${partition}`, look: 'small danger', disabled: !node || node.state === 'down',
    run: () => injectForAWhile({ verb: 'kill', who: `broker-${leader}` }),
  });
}
