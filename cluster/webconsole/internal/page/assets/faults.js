// Injects faults, lists those in force and undoes them.

/** @import { Item } from './dom.js' */
/** @import { Fault, FaultRequest } from './types.js' */
import { actionButton, notify, send } from './actions.js';
import { ApiError } from './api.js';
import { h } from './dom.js';
import { live, refresh } from './live.js';
import { control, select } from './parts.js';
import { redraw } from './redraw.js';

const DURATION = 'brokerlab-fault-duration';
/** @type {[value: string, text: string][]} */
const DURATIONS = [['5s', '5 seconds'], ['20s', '20 seconds'], ['1m', '1 minute'], ['', 'until undone']];

/** @returns {string} by default longer than Kafka's broker session of 9 s, so that one press shows a failover and then the return */
export function duration() {
  const kept = localStorage.getItem(DURATION);
  return DURATIONS.find(([value]) => value === kept)?.[0] ?? '20s';
}

/** @returns {Item} */
export function durationChoice() {
  /**
   * @param {Event} event
   * @returns {void}
   */
  function onchange(event) {
    localStorage.setItem(DURATION, control(event).value);
    redraw();
  }
  return select('Faults last', { name: 'duration', value: duration(), onchange }, DURATIONS);
}

/**
 * Injects a fault that lasts as long as the reader chose.
 * @param {FaultRequest} request
 * @returns {Promise<void>}
 */
export function injectForAWhile(request) {
  return inject({ ...request, for: duration() || undefined });
}

/**
 * @param {FaultRequest} request
 * @returns {Promise<void>}
 */
export async function inject(request) {
  /** @type {Fault} */
  const fault = await send('POST', 'faults', request);
  await refresh();
  // One that is still in force shows in their list.
  if (!live.faults.some(({ id }) => id === fault.id)) notify('good', `Done: ${fault.text}`);
}

/**
 * @param {number[]} ids
 * @returns {Promise<void>}
 */
export async function undo(ids) {
  for (const id of ids) {
    await send('DELETE', `faults/${id}`).catch((error) => {
      const alreadyOver = error instanceof ApiError && error.status === 404;
      if (!alreadyOver) throw error;
    });
  }
  await refresh();
}

/** @returns {Promise<void>} */
export async function healAll() {
  await send('DELETE', 'faults');
  await refresh();
}

/** @returns {Item[]} */
export function faultsInForce() {
  return live.faults.map(({ id, text, since, until, armed, warning }) => {
    const seconds = (/** @type {number} */ ms) => `${Math.max(0, Math.round(ms / 1000))} s`;
    const time = armed ? 'waits for its event'
      : until ? `${seconds(Date.parse(until) - live.heard)} left` : `${seconds(live.heard - Date.parse(since))} so far`;
    return h('div.banner.fault', { key: id, class: armed ? 'warn' : 'bad' },
      h('div', {}, h('b', {}, text), warning && h('p.muted', {}, warning)),
      h('span.muted', {}, time),
      actionButton('Undo', { name: `Undo ${text}`, look: 'small', run: () => undo([id]) }));
  });
}
