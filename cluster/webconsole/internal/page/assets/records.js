// The record browser: one page of one partition. It holds still unless it is told to follow.

/** @import { Content, Item } from './dom.js' */
/** @import { Page } from './main.js' */
/** @import { RecordPage, Topic } from './types.js' */
import { call, messageOf } from './api.js';
import { h } from './dom.js';
import { count } from './format.js';
import { findTopic, live } from './live.js';
import { control, empty, pageHeading, select } from './parts.js';
import { recordTable } from './record-table.js';
import { redraw } from './redraw.js';
import { href } from './route.js';

const PAGE_SIZE = 25;

/** @typedef {{topic: string, partition: string, offset?: string, alone?: boolean}} Place With no offset, the last page. The server cuts less of a record that is alone. */

/** Reads the page at a place, once. */
class Reader {
  /** @type {RecordPage | undefined} */
  page;
  problem = '';
  following = false;
  #address = '';
  #log = '';
  #busy = false;
  #round = 0;
  /** Counts the reads, so that a late answer cannot replace a later one's. */
  #reads = 0;

  /**
   * @param {string} topicId which a topic that is made again under the same name does not share
   * @param {Place} place
   * @param {number} end the partition's, as last seen
   * @returns {void}
   */
  show(topicId, place, end) {
    const query = new URLSearchParams({ partition: place.partition, limit: String(place.alone ? 1 : PAGE_SIZE), ...(place.offset ? { offset: place.offset } : {}) });
    const address = `topics/${encodeURIComponent(place.topic)}/records?${query}`;
    const log = `${topicId}/${place.partition}`;
    if (log !== this.#log) [this.page, this.#address] = [undefined, ''];
    const behind = this.following && !place.offset && !this.#busy && this.#round !== live.heard && (this.problem !== '' || end !== this.page?.end);
    if (address === this.#address && !behind) return;
    if (address !== this.#address) this.problem = '';
    [this.#address, this.#log] = [address, log];
    this.#read(address);
  }

  /** @returns {void} */
  again() {
    this.#address = '';
    redraw();
  }

  /**
   * @param {string} address
   * @returns {Promise<void>}
   */
  async #read(address) {
    [this.#busy, this.#round] = [true, live.heard];
    const read = ++this.#reads;
    const outcome = await call('GET', address).then((page) => ({ page, problem: '' }), (error) => ({ page: undefined, problem: messageOf(error) }));
    if (read !== this.#reads) return;
    Object.assign(this, outcome);
    this.#busy = false;
    redraw();
  }
}

/** @type {Page} */
export function recordsPage() {
  const reader = new Reader();
  /** @type {string | undefined} Kept, so that a new topic does not take the place of the one being read. */
  let firstTopic;
  return (params) => {
    firstTopic ??= live.state.topics.find(({ internal }) => !internal)?.name;
    const name = params.get('topic') ?? firstTopic;
    const topic = findTopic(name ?? null);
    if (!topic) {
      return [pageHeading('Records'), h('div.card', {}, empty(name ? `There is no topic ${name}` : 'No topics yet', h('a', { href: href('topics') }, 'Go to the topics')))];
    }
    /** @type {Place} */
    const place = { topic: topic.name, partition: params.get('partition') ?? '0', offset: params.get('offset') ?? undefined, alone: params.has('alone') };
    const end = topic.partitions[Number(place.partition)]?.end ?? -1;
    reader.show(topic.id, place, end);
    return [
      pageHeading('Records', h('a.button', { href: href('topic', { name: topic.name }) }, 'Go to the topic')),
      h('section.card', {}, chooser(topic, place, reader), results(place, reader, end)),
    ];
  };
}

/**
 * @param {Place} place
 * @returns {void}
 */
function go({ topic, partition, offset }) {
  location.hash = href('records', { topic, partition, ...(offset ? { offset } : {}) });
}

/**
 * @param {Topic} topic
 * @param {Place} place
 * @param {Reader} reader
 * @returns {Item}
 */
function chooser(topic, place, reader) {
  /**
   * @param {SubmitEvent & {target: HTMLFormElement}} event
   * @returns {void}
   */
  function onsubmit(event) {
    event.preventDefault();
    const values = new FormData(event.target);
    go({ topic: place.topic, partition: String(values.get('partition')), offset: String(values.get('offset')) });
    reader.again();
  }

  /**
   * @param {Event} event
   * @returns {void}
   */
  function follow(event) {
    reader.following = control(event).checked;
    if (reader.following) go({ ...place, offset: undefined });
    redraw();
  }

  return h('form.buttons.wide.tools', { onsubmit },
    select('Topic', { name: 'topic', value: place.topic, onchange: (/** @type {Event} */ event) => go({ topic: control(event).value, partition: '0' }) },
      live.state.topics.map(({ name }) => [name, name])),
    h('label', {}, 'Partition', h('input.short', {
      name: 'partition', type: 'number', required: true, min: 0, max: topic.partitions.length - 1, value: place.partition,
      onchange: (/** @type {Event} */ event) => control(event).reportValidity() && go({ topic: place.topic, partition: control(event).value }),
    }), h('span.muted', {}, `0–${topic.partitions.length - 1}`)),
    h('div.buttons', {},
      h('label', {}, 'From offset', h('input', { name: 'offset', type: 'number', min: 0, placeholder: 'latest', value: place.offset ?? '' })),
      h('button', { type: 'submit' }, 'Show')),
    h('label', {}, h('input', { type: 'checkbox', name: 'follow', checked: reader.following && !place.offset, onchange: follow }), 'Follow'));
}

/**
 * @param {Place} place
 * @param {Reader} reader
 * @param {number} latestEnd
 * @returns {Content}
 */
function results(place, reader, latestEnd) {
  const { page, problem } = reader;
  /** @type {(label: string, offset: number | undefined, off?: boolean) => Item} */
  const turn = (label, offset, off) => h('button.small', {
    type: 'button',
    'aria-disabled': off && 'true',
    onclick: () => {
      if (off) return;
      go({ ...place, offset: offset?.toString() });
      reader.again();
    },
  }, label);
  if (problem) {
    return empty('The records could not be read', h('p.name', { role: 'alert' }, problem),
      h('div.buttons', {}, h('button.small', { type: 'button', onclick: () => reader.again() }, 'Try again'), place.offset && turn('Latest', undefined)));
  }
  if (!page) return h('div.empty', {}, 'Reading…');
  const end = Math.max(page.end, latestEnd);
  // While following, the newest record stands by the controls, where it stays in the window.
  const newestFirst = reader.following && !place.offset;
  const first = Math.min(page.records[0]?.offset ?? page.next, Number(place.offset ?? Infinity));
  return [
    h('div.heading.turner', {},
      h('span.muted', {}, end > page.start ? `The log holds offsets ${count(page.start)} to ${count(end - 1)}` : 'The log is empty',
        end > page.next && page.records.length > 0 && `, ${count(end - page.next)} of them after this page`, newestFirst && '. The newest is first.'),
      h('div.buttons', {},
        turn('Oldest', page.start, first <= page.start),
        turn('Older', Math.max(page.start, first - PAGE_SIZE), first <= page.start),
        turn('Newer', page.next, page.next >= end),
        turn('Latest', undefined, page.next >= end && !place.offset))),
    page.records.length > 0 ? recordTable(newestFirst ? { ...page, records: page.records.toReversed() } : page, Boolean(place.alone))
      : empty(end > page.start ? 'No records on this page' : 'No records in this partition'),
  ];
}
