// A line chart of the recent past, with faults marked. It is laid out in percentages, so it fits any width without measuring.

/** @import { Item } from './dom.js' */
import { h } from './dom.js';
import { deedOf } from './events.js';
import { clock, compact, count } from './format.js';
import { live } from './live.js';
import { redraw } from './redraw.js';

const SHORTEST_MS = 60_000;
const LONGEST_MS = 180_000;
/** Nothing was seen between two samples that are further apart, so no line joins them. */
const GAP_MS = 8000;
const MAX_MARKS = 40;

/** @typedef {{label: string, tone: 'blue' | 'teal' | 'purple', points: [time: number, value: number][]}} Series */

/** @type {number | undefined} How far across a chart the pointer is, from 0 to 1. All charts follow it. */
let pointer;

/**
 * @param {string} title
 * @param {Series[]} all the first is filled
 * @param {string} whenFlat what to say if every value is 0
 * @returns {Item}
 */
export function chart(title, all, whenFlat) {
  const end = all[0].points.at(-1)?.[0] ?? live.heard;
  const span = Math.min(LONGEST_MS, Math.max(SHORTEST_MS, end - (all[0].points[0]?.[0] ?? end)));
  const across = (/** @type {number} */ time) => 100 - 100 * (end - time) / span;
  const series = all.map((one) => ({ ...one, points: one.points.filter(([time]) => time >= end - span) }));
  const highest = Math.max(0, ...series.flatMap(({ points }) => points.map(([, value]) => value)));
  const top = ceiling(highest);
  const read = end - span * (1 - (pointer ?? 1));
  const readings = series.map(({ points }) => nearest(points, read));

  return h('section.card.chart', { 'aria-label': title },
    h('div.heading', {}, h('h2', {}, title), h('div.legend', {},
      pointer !== undefined && h('span', {}, clock(read)),
      series.map(({ label, tone }, i) => h('span', {}, h('i', { class: tone }), `${label} `, h('b', {}, count(readings[i])))))),
    h('svg', { role: 'img', 'aria-label': `${title} over the last ${Math.round(span / 1000)} seconds, at most ${count(highest)}`, onpointermove, onpointerleave },
      [0, 0.5, 1].map((part) => h('g', {},
        h('line.grid', { x1: 0, x2: '100%', y1: `${100 - 100 * part}%`, y2: `${100 - 100 * part}%` }),
        h('text', { x: -8, y: `${100 - 100 * part}%`, dy: 4, 'text-anchor': 'end' }, (highest > 0 || part === 0) && compact(top * part)),
        h('text', { x: `${100 * part}%`, y: '100%', dy: 17, 'text-anchor': ['start', 'middle', 'end'][2 * part] }, clock(end - span * (1 - part))))),
      h('svg', { viewBox: '0 0 100 100', preserveAspectRatio: 'none' }, series.map(({ tone, points }, i) => lines(points, tone, i === 0, across, top))),
      h('g', {}, marks(across)),
      highest === 0 && h('text.note', { x: '50%', y: '34%', 'text-anchor': 'middle' }, series[0].points.length > 0 ? whenFlat : 'No samples yet'),
      pointer !== undefined && h('line.cursor', { x1: `${100 * pointer}%`, x2: `${100 * pointer}%`, y1: 0, y2: '100%' })));
}

/**
 * @param {number} value
 * @returns {number} a round number that is no less, and whose half is whole
 */
function ceiling(value) {
  const unit = 10 ** Math.floor(Math.log10(Math.max(value, 2)));
  const steps = unit === 1 ? [2, 4, 6, 8] : [1, 1.2, 1.6, 2, 3, 4, 5, 6, 8];
  return unit * (steps.find((step) => step * unit >= value) ?? 10);
}

/**
 * @param {Series['points']} points
 * @param {number} time
 * @returns {number | undefined}
 */
function nearest(points, time) {
  const [best] = points.toSorted((a, b) => Math.abs(a[0] - time) - Math.abs(b[0] - time));
  return best && Math.abs(best[0] - time) < GAP_MS / 2 ? best[1] : undefined;
}

/**
 * @param {Series['points']} points
 * @param {string} tone
 * @param {boolean} filled
 * @param {(time: number) => number} across
 * @param {number} top
 * @returns {Item}
 */
function lines(points, tone, filled, across, top) {
  /** @type {string[][][]} */
  const runs = [];
  points.forEach(([time, value], i) => {
    if (i === 0 || time - points[i - 1][0] > GAP_MS) runs.push([]);
    runs[runs.length - 1].push([across(time).toFixed(2), (100 - 100 * value / top).toFixed(2)]);
  });
  return h('g', { class: tone },
    filled && h('path.area', { d: runs.map((run) => `M${run[0][0]},100 L${run.join(' ')} V100 Z`).join(' ') }),
    h('path.line', { class: tone, d: runs.map((run) => `M${run.join(' ')}`).join(' ') }));
}

/**
 * @param {(time: number) => number} across
 * @returns {Item[]} a line for each fault, with a word where there is room
 */
function marks(across) {
  const deeds = live.entries.filter(({ kind, time }) => kind === 'fault' && across(Date.parse(time)) >= 0).slice(-MAX_MARKS)
    .map((entry) => ({ entry, x: Math.min(100, across(Date.parse(entry.time))), ...deedOf(entry) }));
  // Half a letter's width, in percent of the narrowest chart that such a window holds.
  const halfLetter = innerWidth < 1000 ? 1.3 : 0.8;
  /** @type {typeof deeds} Faults have the first claim to the room. */
  const worded = [];
  for (const deed of deeds.toSorted((a, b) => Number(b.tone === 'bad') - Number(a.tone === 'bad'))) {
    if (worded.every(({ x, verb }) => Math.abs(x - deed.x) > halfLetter * (verb.length + deed.verb.length))) worded.push(deed);
  }
  return deeds.map((deed) => h('g.mark', { key: deed.entry.number, class: deed.tone },
    h('title', {}, `${clock(deed.entry.time)} ${deed.entry.text}`),
    h('line', { x1: `${deed.x}%`, x2: `${deed.x}%`, y1: -4, y2: '100%' }),
    worded.includes(deed) && h('text', { x: `${deed.x}%`, y: -9, 'text-anchor': deed.x > 100 - halfLetter * deed.verb.length / 2 ? 'end' : 'middle' }, deed.verb)));
}

/**
 * @param {PointerEvent & {currentTarget: SVGElement}} event
 * @returns {void}
 */
function onpointermove({ clientX, currentTarget }) {
  const { left, width } = currentTarget.getBoundingClientRect();
  pointer = Math.min(1, Math.max(0, (clientX - left) / width));
  redraw();
}

/** @returns {void} */
function onpointerleave() {
  pointer = undefined;
  redraw();
}

/**
 * @param {import('./types.js').Sample[]} samples
 * @returns {Item} throughput and lag, side by side
 */
export function trafficCharts(samples) {
  /** @type {(field: 'records_in' | 'records_committed' | 'lag') => Series['points']} */
  const points = (field) => samples.map((sample) => [Date.parse(sample.time), sample[field]]);
  return h('div.columns', {},
    chart('Records a second', [
      { label: 'Produced', tone: 'blue', points: points('records_in') },
      { label: 'Committed', tone: 'teal', points: points('records_committed') },
    ], 'No traffic'),
    chart('Consumer lag', [{ label: 'Records behind', tone: 'purple', points: points('lag') }], 'No group is behind'));
}
