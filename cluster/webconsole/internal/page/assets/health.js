// Judges partitions, brokers and the cluster by what a client gets from them. The console's own questions pass every cut,
// and the controller learns of a failure late, so neither's word is enough.

/** @import { Tone } from './parts.js' */
/** @import { Broker, ClusterNode, Partition } from './types.js' */
import { few, plural } from './format.js';
import { findBroker, findNode, live } from './live.js';

/** @typedef {{tone: Tone, text: string, hint?: string}} Verdict */

/** @satisfies {Record<string, Verdict>} */
const CONDITIONS = {
  offline: { tone: 'bad', text: 'No leader' },
  silent: { tone: 'bad', text: 'Leader not answering' },
  unreachable: { tone: 'bad', text: 'Leader unreachable', hint: 'A fault cuts its leader off from clients' },
  refusing: { tone: 'bad', text: 'Under min ISR', hint: 'Fewer replicas are in sync than min.insync.replicas, so writes with acks=all are refused' },
  stalled: { tone: 'warn', text: 'Writes stalled', hint: 'A replica in the ISR cannot fetch, so writes with acks=all wait until it is dropped' },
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
 * @param {number} id a broker's
 * @returns {boolean}
 */
function answers(id) {
  return Boolean(findBroker(id)?.reachable) && ['running', 'stopping'].includes(findNode(id)?.state ?? 'running');
}

/**
 * @param {number} id a broker's
 * @returns {boolean} false if only some client ids are cut off
 */
export function isCutFromClients(id) {
  return Boolean(findNode(id)?.cut_from.includes('clients'));
}

/**
 * @param {Server} server
 * @returns {boolean}
 */
export function isServing({ broker }) {
  return broker !== undefined && !broker.fenced && answers(broker.id) && !isCutFromClients(broker.id);
}

/**
 * @param {Partition} partition
 * @returns {Condition} the worst that applies
 */
export function conditionOf(partition) {
  const { leader, isr, min_isr: least } = partition;
  if (leader < 0) return 'offline';
  if (!answers(leader)) return 'silent';
  if (isCutFromClients(leader)) return 'unreachable';
  if (isr.length < least) return 'refusing';
  if (isr.some((id) => !answers(id) || findNode(leader)?.cut_from.includes(`broker-${id}`))) return 'stalled';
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
 * @returns {{unavailable: number, refusing: number, stalled: number, short: number, moving: number, displaced: number}} displaced ones could have their preferred leader back
 */
export function tally(partitions) {
  const found = { unavailable: 0, refusing: 0, stalled: 0, short: 0, moving: 0, displaced: 0 };
  for (const partition of partitions) {
    const [preferred] = partition.replicas;
    const condition = conditionOf(partition);
    if (['offline', 'silent', 'unreachable'].includes(condition)) found.unavailable++;
    if (condition === 'refusing' || condition === 'stalled') found[condition]++;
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
  const { unavailable, refusing, stalled, short, moving } = tally(partitions);
  if (unavailable > 0) return { tone: 'bad', text: `${unavailable} unavailable` };
  if (refusing > 0) return { ...CONDITIONS.refusing, text: `${refusing} under min ISR` };
  if (stalled > 0) return { ...CONDITIONS.stalled, text: `${stalled} stalled` };
  if (short > 0) return { tone: 'warn', text: `${short} under-replicated` };
  return moving > 0 ? { tone: 'purple', text: `${moving} moving` } : CONDITIONS.sound;
}

/**
 * A node as the lab runs it, and as Kafka's protocol shows it. Under "serve" there is no node, and a controller is no broker.
 * @typedef {{name: string, node?: ClusterNode, broker?: Broker}} Server
 */

/** @returns {Server[]} brokers first */
export function servers() {
  if (!live.info.faults) return live.state.brokers.map((broker) => ({ name: `broker-${broker.id}`, broker }));
  return live.nodes.toSorted((a, b) => a.id - b.id).map((node) => ({ name: node.name, node, broker: findBroker(node.id) }));
}

/**
 * @param {Server} server
 * @returns {Verdict}
 */
export function serverVerdict({ node, broker }) {
  if (node?.state === 'down') return { tone: 'bad', text: 'Down' };
  if (node?.state === 'paused') return { tone: 'bad', text: 'Paused' };
  const cutFrom = node?.cut_from ?? [];
  const alone = live.nodes.every((other) => other === node || cutFrom.includes(other.name));
  if (node && alone && (!node.broker || cutFrom.includes('clients'))) return { tone: 'bad', text: 'Isolated' };
  if (cutFrom.includes('clients')) return { tone: 'bad', text: 'Unreachable' };
  if (node?.state === 'stopping') return { tone: 'warn', text: 'Stopping' };
  if (node?.state === 'starting' || (node?.broker && !broker)) return { tone: 'warn', text: 'Starting' };
  if (broker && !broker.reachable) return { tone: 'bad', text: 'Not answering' };
  if (broker?.fenced) return { tone: 'warn', text: 'Fenced' };
  if (node && !node.reaches_quorum) return { tone: 'warn', text: 'Without quorum' };
  const impaired = live.faults.some(({ id, armed }) => !armed && node?.faults.includes(id))
    || live.nodes.some((other) => other.active_controller && cutFrom.includes(other.name));
  return impaired ? { tone: 'warn', text: 'Impaired' } : { tone: 'good', text: 'Running' };
}

/** @returns {{text: string, reason: string} | undefined} why no controller decides anything. Under "serve" that is not known. */
export function controllerTrouble() {
  if (!live.info.faults || live.nodes.some((node) => node.active_controller)) return undefined;
  const voters = live.nodes.filter(({ voter }) => voter);
  const meanwhile = 'no leader is elected, no ISR changes, no broker is fenced, and no topic is created or deleted';
  if (voters.some((voter) => voter.reaches_quorum)) return { text: 'No active controller', reason: `Until the voters have elected one, ${meanwhile}.` };
  const running = voters.filter(({ state }) => state !== 'down' && state !== 'paused').length;
  const needed = Math.floor(voters.length / 2) + 1;
  const cause = running < needed ? `It takes ${needed} of ${plural(voters.length, 'voter')}, and ${running} ${running === 1 ? 'is' : 'are'} running`
    : `It takes ${needed} of ${voters.length} voters, and faults cut them off from one another`;
  return { text: 'The controllers have no quorum', reason: `${cause}. Until that ends, ${meanwhile}.` };
}

/**
 * @param {ReturnType<typeof tally>} partitions
 * @returns {Verdict & {detail: string}}
 */
export function clusterVerdict({ unavailable, refusing, stalled, short, moving }) {
  if (live.link !== 'live') return { tone: 'plain', text: 'Unknown', detail: 'The console cannot see the cluster.' };
  if (live.state.stale) return { tone: 'bad', text: 'Unavailable', detail: 'No broker answers.' };
  const ailing = servers().map((server) => ({ ...serverVerdict(server), name: server.name })).filter(({ tone }) => tone !== 'good');
  const cutClients = [...new Set(live.nodes.flatMap((node) => node.cut_from.filter((name) => name.startsWith('client('))))];
  const detail = [
    ailing.length > 3 ? `${ailing.length} nodes are not well` : ailing.map(({ name, text }) => `${name} is ${text.toLowerCase()}`),
    unavailable > 0 ? `${plural(unavailable, 'partition')} without a leader that clients can reach` : [],
    refusing > 0 ? `${plural(refusing, 'partition')} under min ISR` : [],
    stalled > 0 ? `${plural(stalled, 'partition')} with writes stalled` : [],
    short > 0 ? `${plural(short, 'partition')} under-replicated` : [],
    moving > 0 ? `${plural(moving, 'partition')} moving` : [],
    cutClients.length > 0 ? `a fault cuts off ${few(cutClients)}` : [],
  ].flat().join(' · ');
  if (unavailable > 0) return { tone: 'bad', text: 'Partitions unavailable', detail };
  if (refusing > 0) return { tone: 'bad', text: 'Writes refused', detail };
  if (!servers().some(isServing)) return { tone: 'bad', text: 'Unavailable', detail };
  if (ailing.length + stalled + short === 0 && !controllerTrouble()) {
    return { tone: 'good', text: 'Healthy', detail: detail || 'Every node is running, and every replica is in sync.' };
  }
  const mending = live.info.faults && live.faults.length === 0 && live.nodes.every(({ state }) => state !== 'down');
  return { tone: 'warn', text: mending ? 'Recovering' : 'Degraded', detail };
}
