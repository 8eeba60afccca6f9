// The list of topics.

/** @import { Page } from './main.js' */
/** @import { Partition, Topic } from './types.js' */
import { actionButton } from './actions.js';
import { h } from './dom.js';
import { bytes, count } from './format.js';
import { topicVerdict } from './health.js';
import { Listing } from './listing.js';
import { live } from './live.js';
import { addresses, badge, empty, lastKnown, linkTo, pageHeading } from './parts.js';
import { askNewTopic } from './topic-forms.js';

/**
 * @param {Partition[]} partitions
 * @returns {number} how many offsets their logs span, which compaction and transactions make more than their records
 */
export function offsetsIn(partitions) {
  return partitions.reduce((sum, { start, end }) => sum + (start < 0 || end < 0 ? 0 : end - start), 0);
}

/**
 * @param {Partition[]} partitions
 * @returns {number} the size of their leaders' logs
 */
export function sizeOf(partitions) {
  return partitions.reduce((sum, partition) => sum + Math.max(0, partition.bytes), 0);
}

/**
 * @param {Topic} topic
 * @returns {number} records a second, or -1
 */
export function rateOf({ name }) {
  return Object.hasOwn(live.throughput.topics, name) ? live.throughput.topics[name].records_in : -1;
}

/** @type {Page} */
export function topicsPage() {
  const listing = new Listing();
  return () => {
    const listed = live.state.topics.filter(({ internal }) => !internal || listing.options.internal);
    const topics = listing.matching(listed, ({ name }) => name);
    return [
      pageHeading('Topics', actionButton('Create topic', { look: 'primary', run: askNewTopic })),
      h('section.card', {},
        h('div.buttons.tools', {}, listing.search('Filter topics'), listing.checkbox('internal', 'Show internal topics')),
        listed.length === 0 ? empty('No topics yet', h('p', {}, 'Create one here, or point a producer at ', addresses(live.info.bootstrap)))
          : topics.length === 0 ? empty('No topic matches the filter')
            : table(listing, topics)),
    ];
  };
}

/**
 * @param {Listing} listing
 * @param {Topic[]} topics
 * @returns {import('./dom.js').Item}
 */
function table(listing, topics) {
  const stale = (/** @type {Topic} */ topic) => topic.partitions.some((partition) => partition.stale);
  return listing.table(topics, ({ name }) => name, [
    { title: 'Topic', look: 'name', cell: ({ name, internal }) => [linkTo('topic', name), ' ', internal && badge({ tone: 'plain', text: 'internal' })] },
    { title: 'State', cell: ({ partitions }) => badge(topicVerdict(partitions)) },
    { title: 'Partitions', look: 'number', cell: ({ partitions }) => count(partitions.length), rank: ({ partitions }) => partitions.length },
    { title: 'Replicas', look: 'number', cell: ({ partitions: [first] }) => count(first && first.replicas.length - first.adding.length) },
    { title: 'Offsets held', look: 'number', cell: (topic) => lastKnown(count(offsetsIn(topic.partitions)), stale(topic)), rank: ({ partitions }) => offsetsIn(partitions) },
    { title: 'Size', look: 'number', cell: (topic) => lastKnown(bytes(sizeOf(topic.partitions)), stale(topic)), rank: ({ partitions }) => sizeOf(partitions) },
    { title: 'Records/s', look: 'number', cell: (topic) => count(rateOf(topic)), rank: rateOf },
  ]);
}
