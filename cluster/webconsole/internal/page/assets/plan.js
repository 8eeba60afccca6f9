// A reassignment's plan: its review, its start and its progress.

/** @import { Item, Leaf } from './dom.js' */
/** @import { Listing } from './listing.js' */
/** @import { Assignment, Partition, Plan } from './types.js' */
import { actionButton, operate } from './actions.js';
import { h } from './dom.js';
import { bytes, count, plural } from './format.js';
import { isMoving } from './health.js';
import { findTopic, live } from './live.js';
import { badge, card, empty, linkTo, replicas } from './parts.js';

/** @typedef {{topic: string, partition: number, from: number[], to: number[]}} Move */

/** @type {{plan: Plan, moves: Move[], ids: Map<string, string | undefined>, started: boolean} | undefined} It outlives the page, so that its progress can be looked at again. */
let current;

/**
 * @param {{topic: string, partition: number}} place
 * @returns {string}
 */
function nameOf({ topic, partition }) {
  return `${topic}/${partition}`;
}

/**
 * @param {Plan} plan
 * @returns {void}
 */
export function review(plan) {
  const before = new Map(plan.current.partitions.map((entry) => [nameOf(entry), entry.replicas]));
  const moves = plan.proposed.partitions
    .map((entry) => ({ topic: entry.topic, partition: entry.partition, from: before.get(nameOf(entry)) ?? [], to: entry.replicas }))
    .filter(({ from, to }) => from.join() !== to.join());
  const ids = new Map(plan.proposed.partitions.map(({ topic }) => [topic, findTopic(topic)?.id]));
  current = { plan, moves, ids, started: false };
}

/**
 * Takes out the topics that have been deleted, even if others have their names by now. A plan that has not been run goes as a whole.
 * @returns {void}
 */
function dropDeletedTopics() {
  if (!current) return;
  const { plan, ids, started } = current;
  const exists = (/** @type {string} */ topic) => ids.get(topic) === findTopic(topic)?.id;
  if ([...ids.keys()].every(exists)) return;
  const prune = (/** @type {Assignment} */ file) => ({ ...file, partitions: file.partitions.filter(({ topic }) => exists(topic)) });
  review({ current: prune(plan.current), proposed: prune(plan.proposed) });
  current = started && current.moves.length > 0 ? { ...current, started } : undefined;
}

/**
 * A plan must not be run once the choices above it say something else.
 * @returns {void}
 */
export function dropUnrunPlan() {
  if (!current?.started) current = undefined;
}

/**
 * @param {Move} move
 * @param {Partition | undefined} now
 * @returns {import('./health.js').Verdict}
 */
function progressOf({ to }, now) {
  if (now && isMoving(now)) return { tone: 'purple', text: 'Moving' };
  return now?.replicas.join() === to.join() ? { tone: 'good', text: 'Done' } : { tone: 'plain', text: 'Not as planned' };
}

/**
 * @param {Listing} listing
 * @returns {Leaf}
 */
export function planCard(listing) {
  dropDeletedTopics();
  if (!current) return false;
  const shown = current;
  const { plan, moves, started } = shown;
  if (moves.length === 0) return card('2. Review', false, empty('Nothing to move', h('p', {}, 'The plan puts every replica where it already is.')));
  const topics = new Map(live.state.topics.map(({ name, partitions }) => [name, partitions]));
  const now = (/** @type {Move} */ move) => topics.get(move.topic)?.[move.partition];
  const added = (/** @type {Move} */ move) => move.to.filter((id) => !move.from.includes(id));
  const toCopy = (/** @type {Move} */ move) => added(move).length * Math.max(0, now(move)?.bytes ?? 0);
  const done = moves.filter((move) => progressOf(move, now(move)).text === 'Done').length;

  /** @returns {Promise<void>} */
  async function run() {
    await operate('POST', 'reassignments', { plan: plan.proposed });
    shown.started = true;
  }

  return card(started ? '3. Progress' : '2. Review',
    started ? actionButton('Plan the way back', { run: () => review({ current: plan.proposed, proposed: plan.current }) }) : actionButton('Run the plan', { look: 'primary', run }),
    h('div.stack', {},
      started ? h('div', {}, h('p', {}, `${count(done)} of ${plural(moves.length, 'partition')} moved`), h('progress', { max: moves.length, value: done, 'aria-label': 'Partitions moved' }))
        : h('p', {}, `It changes ${count(moves.length)} of ${plural(plan.proposed.partitions.length, 'partition')}, and copies about ${bytes(moves.reduce((sum, move) => sum + toCopy(move), 0))}.`),
      listing.table(moves, nameOf, [
        { title: 'Topic', look: 'name', cell: ({ topic }) => linkTo('topic', topic) },
        { title: 'Partition', cell: ({ partition }) => partition },
        { title: 'From', cell: ({ from }) => chips(from, []) },
        { title: 'To', cell: (move) => chips(move.to, added(move)) },
        !started && { title: 'To copy', look: 'number', cell: (move) => bytes(toCopy(move)), rank: toCopy },
        started && { title: 'State', look: 'state', cell: (move) => badge(progressOf(move, now(move))) },
      ]),
      h('details', {}, h('summary.muted', {}, 'As a file for reassign-partitions'), h('div.contents', {}, JSON.stringify(plan.proposed)))));
}

/**
 * @param {number[]} ids
 * @param {number[]} added
 * @returns {Item}
 */
function chips(ids, added) {
  return h('span.replicas', {}, ids.map((id) => h('span.replica', { class: added.includes(id) && 'moving' }, added.includes(id) && '+', id)));
}

/**
 * @param {Listing} listing
 * @returns {Item} every move under way, whoever started it
 */
export function movingCard(listing) {
  const moving = live.state.topics.flatMap(({ name, partitions }) => partitions.filter(isMoving).map((partition) => ({ topic: name, ...partition })));
  return card('Moving now', false, moving.length === 0 ? h('p.muted', {}, 'No partition is being reassigned.') : listing.table(moving, nameOf, [
    { title: 'Topic', look: 'name', cell: ({ topic }) => linkTo('topic', topic) },
    { title: 'Partition', cell: ({ partition }) => partition },
    { title: 'Replicas', cell: replicas },
    { title: 'Waiting for', cell: ({ adding, isr }) => adding.filter((id) => !isr.includes(id)).map((id) => `broker-${id}`).join(', ') || '–' },
    { title: 'Size', look: 'number', cell: (partition) => bytes(partition.bytes) },
  ]));
}
