// Draws the timeline's entries.

/** @import { Item } from './dom.js' */
/** @import { Entry } from './types.js' */
import { h } from './dom.js';
import { date, exactClock, plural } from './format.js';
import { live } from './live.js';

/** Each replica's own account of what the controller's decisions already tell. */
const DETAILS = new Set(['became-leader', 'became-follower', 'isr-proposed', 'isr-refused', 'log-recovered', 'log-start-moved', 'coordinator-loaded']);

/** @type {Record<string, string>} */
const TONES = { 'broker-fenced': 'warn', 'member-removed': 'warn', 'log-truncated': 'warn', warning: 'warn', 'invariant-broken': 'bad' };

/**
 * @param {Entry} entry
 * @returns {boolean} whether it matters only to someone who looks closely
 */
export function isDetail({ kind, event }) {
  return DETAILS.has(kind) || (kind === 'partition-changed' && Boolean(event?.topic?.startsWith('__')));
}

/**
 * One broker's death changes every partition that it held, which would crowd out the death itself.
 * @param {Entry[]} entries oldest first
 * @param {number} lines
 * @returns {Entry[]} the latest that matter, newest first, with each run of partitions' changes as one
 */
export function digest(entries, lines) {
  /** @type {{entry: Entry, more: number}[]} */
  const runs = [];
  for (const entry of entries.toReversed()) {
    if (isDetail(entry)) continue;
    const run = runs.at(-1);
    if (entry.kind === 'partition-changed' && run?.entry.kind === entry.kind) run.more++;
    else if (runs.length < lines) runs.push({ entry, more: 0 });
    else break;
  }
  return runs.map(({ entry, more }) => (more > 0 ? { ...entry, text: `${entry.text}, and ${plural(more, 'more change')} to partitions` } : entry));
}

/**
 * Entries of the kind "fault" tell all that was done to the cluster, each with its verb first.
 * @param {Entry} entry
 * @returns {{verb: string, tone: string, source: string}}
 */
export function deedOf({ text }) {
  const [verb] = text.split(' ', 1);
  if (verb === 'undo' || verb === 'start') return { verb, tone: 'good', source: 'fault' };
  if (verb === 'warning:') return { verb: 'warning', tone: 'warn', source: 'fault' };
  if (verb === 'never') return { verb: 'unfired', tone: 'plain', source: 'fault' };
  const isFault = live.info.verbs.some(({ name }) => name === verb) && verb !== 'elect' && verb !== 'reassign';
  return isFault ? { verb, tone: 'bad', source: 'fault' } : { verb, tone: 'blue', source: 'operator' };
}

/**
 * @param {Entry} entry
 * @returns {string | undefined}
 */
function toneOf(entry) {
  if (entry.kind === 'fault') return deedOf(entry).tone;
  return entry.event?.leader === -1 || (entry.kind === 'node-exited' && entry.event?.error) ? 'warn' : TONES[entry.kind];
}

/**
 * @param {Entry[]} entries
 * @returns {Item}
 */
export function eventList(entries) {
  return h('ol.events', {}, entries.map((entry) => h('li', { key: entry.number, class: toneOf(entry) },
    h('time', { datetime: entry.time, title: date(entry.time) }, exactClock(entry.time)),
    h('span', {}, entry.node || deedOf(entry).source),
    h('span.name', {}, entry.text))));
}
