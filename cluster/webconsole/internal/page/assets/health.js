// Judges partitions, brokers and the cluster by what was last seen of them.

/** @import { Tone } from './parts.js' */
/** @import { Broker, ClusterNode, Partition } from './types.js' */
import { plural } from './format.js';
import { live } from './live.js';

/** @typedef {{tone: Tone, text: string}} Verdict */

/** @satisfies {Record<string, Verdict>} */
const CONDITIONS = {
  offline: { tone: 'bad', text: 'No leader' },
  silent: { tone: 'bad', text: 'Leader not answering' },
  short: { tone: 'warn', text: 'Under-replicated' },
  moving: { tone: 'purple', text: 'Moving' },
  sound: { tone: 'good', text: 'In sync' },
};

/** @typedef {keyof typeof CONDITIONS} Condition */

/**
 * @param {Partition} partition
 * @returns {boolean}
 */
export function isMoving({ adding, removing }) {
  return adding.length + removing.length > 0;
}

/**
 * @param {Partition} partition
 * @returns {boolean} as in Kafka, a replica that is being added is not yet missed
 */
function isShort({ isr, replicas, adding }) {
  return isr.length < replicas.length - adding.length;
}

/**
 * The controller names a dead broker as leader until its session ends, so having a leader is not enough.
 * @param {Partition} partition
 * @returns {Condition} the worst that applies
 */
export function conditionOf(partition) {
  if (partition.leader < 0) return 'offline';
  if (!live.state.brokers.find(({ id }) => id === partition.leader)?.reachable) return 'silent';
  return isShort(partition) ? 'short' : isMoving(partition) ? 'moving' : 'sound';
}

/**
 * @param {Partition} partition
 * @returns {Verdict}
 */
export function partitionVerdict(partition) {
  return CONDITIONS[conditionOf(partition)];
}

/**
 * @param {Partition[]} partitions
 * @returns {{unavailable: number, short: number, moving: number, displaced: number}} displaced ones could have their preferred leader back
 */
export function tally(partitions) {
  const found = { unavailable: 0, short: 0, moving: 0, displaced: 0 };
  for (const partition of partitions) {
    const [preferred] = partition.replicas;
    if (partitionVerdict(partition).tone === 'bad') found.unavailable++;
    if (isShort(partition)) found.short++;
    if (isMoving(partition)) found.moving++;
    if (partition.leader !== preferred && partition.isr.includes(preferred)) found.displaced++;
  }
  return found;
}

/**
 * @param {Partition[]} partitions
 * @returns {Verdict}
 */
export function topicVerdict(partitions) {
  const { unavailable, short, moving } = tally(partitions);
  if (unavailable > 0) return { tone: 'bad', text: `${unavailable} unavailable` };
  if (short > 0) return { tone: 'warn', text: `${short} under-replicated` };
  return moving > 0 ? { tone: 'purple', text: `${moving} moving` } : CONDITIONS.sound;
}

/**
 * A node as the lab runs it, and as Kafka's protocol shows it. Under "serve" there is no node, and a controller is no broker.
 * @typedef {{name: string, node?: ClusterNode, broker?: Broker}} Server
 */

/** @returns {Server[]} brokers first */
export function servers() {
  const { brokers } = live.state;
  if (!live.info.faults) return brokers.map((broker) => ({ name: `broker-${broker.id}`, broker }));
  return live.nodes.toSorted((a, b) => a.id - b.id).map((node) => ({ name: node.name, node, broker: brokers.find(({ id }) => id === node.id) }));
}

/**
 * @param {Server} server
 * @returns {Verdict}
 */
export function serverVerdict({ node, broker }) {
  const verbs = live.faults.filter(({ id }) => node?.faults?.includes(id)).map(({ verb }) => verb);
  if (node?.state === 'down') return { tone: 'bad', text: 'Down' };
  if (node?.state === 'paused') return { tone: 'bad', text: 'Paused' };
  if (verbs.includes('isolate')) return { tone: 'bad', text: 'Isolated' };
  if (node?.state === 'stopping') return { tone: 'warn', text: 'Stopping' };
  if (node?.state === 'starting' || (node?.broker && !broker)) return { tone: 'warn', text: 'Starting' };
  if (broker && !broker.reachable) return { tone: 'bad', text: 'Not answering' };
  if (broker?.fenced) return { tone: 'warn', text: 'Fenced' };
  return verbs.length > 0 ? { tone: 'warn', text: 'Impaired' } : { tone: 'good', text: 'Running' };
}

/**
 * @param {ReturnType<typeof tally>} partitions
 * @returns {Verdict & {detail: string}}
 */
export function clusterVerdict({ unavailable, short, moving }) {
  if (live.link !== 'live') return { tone: 'plain', text: 'Unknown', detail: 'The console cannot see the cluster.' };
  if (live.state.stale) return { tone: 'bad', text: 'Unavailable', detail: 'No broker answers.' };
  const ailing = servers().map((server) => ({ ...serverVerdict(server), name: server.name })).filter(({ tone }) => tone !== 'good');
  const detail = [
    ailing.length > 3 ? `${ailing.length} nodes are not well` : ailing.map(({ name, text }) => `${name} is ${text.toLowerCase()}`),
    unavailable > 0 ? `${plural(unavailable, 'partition')} without a working leader` : [],
    short > 0 ? `${plural(short, 'partition')} under-replicated` : [],
    moving > 0 ? `${plural(moving, 'partition')} moving` : [],
  ].flat().join(' · ');
  if (unavailable > 0) return { tone: 'bad', text: 'Partitions unavailable', detail };
  if (ailing.length + short === 0) return { tone: 'good', text: 'Healthy', detail: detail || 'Every node is running, and every replica is in sync.' };
  const mending = live.info.faults && live.faults.length === 0 && live.nodes.every(({ state }) => state !== 'down');
  return { tone: 'warn', text: mending ? 'Recovering' : 'Degraded', detail };
}
