// Injects faults, lists those in force and undoes them.

/** @import { Item } from './dom.js' */
/** @import { Fault, FaultRequest } from './types.js' */
import { actionButton, notify } from './actions.js';
import { ApiError, call } from './api.js';
import { h } from './dom.js';
import { live, refresh } from './live.js';
import { control, select } from './parts.js';
import { redraw } from './redraw.js';

/** Longer than Kafka's default broker session of 9 s, so that one press shows a failover and then the return. */
let duration = '20s';

/** @returns {Item} */
export function durationChoice() {
  /**
   * @param {Event} event
   * @returns {void}
   */
  function onchange(event) {
    duration = control(event).value;
    redraw();
  }
  return select('Faults last', { name: 'duration', value: duration, onchange }, [['5s', '5 seconds'], ['20s', '20 seconds'], ['1m', '1 minute'], ['', 'until undone']]);
}

/**
 * Injects a fault that lasts as long as the reader chose.
 * @param {FaultRequest} request
 * @returns {Promise<void>}
 */
export function injectForAWhile(request) {
  return inject({ ...request, for: duration || undefined });
}

/**
 * @param {FaultRequest} request
 * @returns {Promise<void>}
 */
export async function inject(request) {
  /** @type {Fault} */
  const fault = await call('POST', 'faults', request);
  await refresh();
  // Any other shows in the list of those in force.
  if (fault.permanent) notify('good', `Done: ${fault.text}`);
}

/**
 * @param {number[]} ids
 * @returns {Promise<void>}
 */
export async function undo(ids) {
  for (const id of ids) {
    await call('DELETE', `faults/${id}`).catch((error) => {
      const alreadyOver = error instanceof ApiError && error.status === 404;
      if (!alreadyOver) throw error;
    });
  }
  await refresh();
}

/** @returns {Promise<void>} */
export async function healAll() {
  await call('DELETE', 'faults');
  await refresh();
}

/** @returns {Item[]} */
export function faultsInForce() {
  return live.faults.map(({ id, text, since, until, warning }) => {
    const seconds = (/** @type {number} */ ms) => `${Math.max(0, Math.round(ms / 1000))} s`;
    const time = until ? `${seconds(Date.parse(until) - live.heard)} left` : `${seconds(live.heard - Date.parse(since))} so far`;
    return h('div.banner.bad.fault', { key: id },
      h('b', {}, text),
      h('span.muted', {}, warning ? `${time}. ${warning}` : time),
      actionButton('Undo', { name: `Undo ${text}`, look: 'small', run: () => undo([id]) }));
  });
}
