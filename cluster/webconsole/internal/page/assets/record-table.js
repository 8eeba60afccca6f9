// Draws records. Their bytes only ever become text.

/** @import { Item } from './dom.js' */
/** @import { Data, LogRecord, RecordPage } from './types.js' */
import { h } from './dom.js';
import { bytes, count, date, exactClock, plural } from './format.js';
import { badge } from './parts.js';
import { href } from './route.js';

/** Control characters but tab and newline, and those that turn the direction of writing: each would hide or disguise something. */
// eslint-disable-next-line no-control-regex
const UNSEEN = /[\0-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]/g;

/**
 * @param {Data | null} data
 * @returns {Item}
 */
function contents(data) {
  if (!data || data.size === 0) return h('i.muted', {}, data ? 'empty' : 'null');
  const notes = [data.encoding === 'base64' && 'not UTF-8, shown as base64', data.cut && `only the start of ${bytes(data.size)}`].filter(Boolean);
  const text = data.text.replace(UNSEEN, (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`);
  return h('div', {}, h('div.contents', {}, text), notes.length > 0 && h('i.muted', {}, notes.join('; ')));
}

/**
 * @param {LogRecord} record
 * @returns {Item}
 */
function headersOf({ headers, header_count: all }) {
  return h('div.headers', {},
    headers.map(({ key, value }) => h('div.header', {}, contents(key), contents(value))),
    all > headers.length && h('i.muted', {}, `and ${plural(all - headers.length, 'more header')}`));
}

/**
 * @param {RecordPage} page
 * @param {boolean} alone whether one record was asked for, to be seen in full
 * @returns {Item}
 */
export function recordTable({ topic, partition, records }, alone) {
  const withHeaders = records.some((record) => record.header_count > 0);
  return h('div.scroll', {}, h('table.records', { class: alone && 'alone' },
    h('thead', {}, h('tr', {}, h('th.number', {}, 'Offset'), ['Time', 'Key', 'Value', withHeaders && 'Headers'].map((title) => title && h('th', {}, title)))),
    h('tbody', {}, records.map((record) => h('tr', { key: record.offset },
      h('td.number.narrow', { 'data-label': 'Offset' },
        h('a', { href: href('records', { topic, partition, offset: record.offset, alone: 1 }), title: 'Show this record in full' }, count(record.offset))),
      h('td.narrow', { 'data-label': 'Time' }, h('div', {},
        h('span.muted', {}, date(record.time), ' '), exactClock(record.time),
        record.transactional && h('div', { title: 'Shown whether or not its transaction committed' }, badge({ tone: 'plain', text: 'transactional' })))),
      h('td', { 'data-label': 'Key' }, contents(record.key)),
      h('td.value', { 'data-label': 'Value' }, contents(record.value)),
      withHeaders && h('td', { 'data-label': 'Headers' }, headersOf(record)))))));
}
