// Carries out what a button asks for, and says how it went.

/** @import { Item } from './dom.js' */
/** @import { Done } from './types.js' */
import { call, messageOf } from './api.js';
import { h } from './dom.js';
import { live, refresh } from './live.js';
import { redraw } from './redraw.js';

const NOTICE_MS = 5000;
const MAX_NOTICES = 3;
/** A button whose work takes longer than this says that it is waiting. */
const SLOW_MS = 1500;

/** @type {{id: number, tone: 'good' | 'bad' | 'blue', text: string}[]} */
let notices = [];
let lastNotice = 0;
/** @type {Set<string>} the names of the buttons whose work is under way */
const busy = new Set();

/**
 * Good news goes by itself. Bad news stays until it is dismissed, or a later request succeeds.
 * @param {'good' | 'bad' | 'blue'} tone blue for a request that has yet to be answered
 * @param {string} text
 * @returns {number} the notice's id
 */
export function notify(tone, text) {
  const id = ++lastNotice;
  notices = [...notices, { id, tone, text }];
  if (tone === 'good') setTimeout(dismiss, NOTICE_MS, id);
  const crowdedOut = notices.filter((notice) => notice.tone === tone).slice(0, -MAX_NOTICES);
  notices = notices.filter((notice) => !crowdedOut.includes(notice));
  redraw();
  return id;
}

/**
 * @param {number} id
 * @returns {void}
 */
function dismiss(id) {
  notices = notices.filter((notice) => notice.id !== id);
  redraw();
}

/** @returns {Item} */
export function noticeList() {
  return h('div.stack.notices', { role: 'status' }, notices.map(({ id, tone, text }) => h('div.banner', { key: id, class: tone },
    h('span', {}, text),
    h('button.small', { type: 'button', 'aria-label': 'Dismiss', onclick: () => dismiss(id) }, '×'))));
}

/**
 * Says that a request is under way until it is answered, and then reports a failure.
 * @param {string} name
 * @param {Promise<void>} work
 * @param {number} quietMs how long to say nothing
 * @returns {Promise<void>}
 */
export async function follow(name, work, quietMs) {
  let waiting = 0;
  const timer = setTimeout(() => {
    waiting = notify('blue', `Sent, and waiting for the answer: ${name}`);
  }, quietMs);
  await work.catch((error) => notify('bad', `${name}: ${messageOf(error)}`));
  clearTimeout(timer);
  dismiss(waiting);
}

/**
 * Sends what the reader asked for. Its success takes away the errors that were on show when it was sent.
 * @template Answer
 * @param {'POST' | 'DELETE'} method
 * @param {string} path
 * @param {object} [body]
 * @returns {Promise<Answer>}
 */
export async function send(method, path, body) {
  const seen = lastNotice;
  /** @type {Answer} */
  const answer = await call(method, path, body);
  notices = notices.filter(({ id, tone }) => tone !== 'bad' || id > seen);
  return answer;
}

/**
 * Asks for an operator's action, shows its outcome and reports it in the server's words.
 * @param {'POST' | 'DELETE'} method
 * @param {string} path
 * @param {object} [body]
 * @returns {Promise<void>}
 */
export async function operate(method, path, body) {
  /** @type {Done} */
  const done = await send(method, path, body);
  await refresh();
  notify('good', `Done: ${done.text}`);
}

/**
 * @typedef {object} Action
 * @property {string} [name] tells it from other buttons with the same label, as in "Kill broker-1"
 * @property {string} [look] classes
 * @property {string} [hint]
 * @property {boolean} [disabled]
 * @property {() => Promise<void> | void} run
 */

/**
 * A button that does one thing at a time and reports a failure. It is never "disabled" in HTML's sense, which would drop the focus.
 * @param {import('./dom.js').Content} label
 * @param {Action} action
 * @returns {Item}
 */
export function actionButton(label, { name, look, hint, disabled, run }) {
  const identity = name ?? String(label);
  const off = disabled || busy.has(identity) || live.link !== 'live';

  /** @returns {Promise<void>} */
  async function onclick() {
    if (off || busy.has(identity)) return;
    busy.add(identity);
    redraw();
    await follow(identity, Promise.resolve().then(run), SLOW_MS);
    busy.delete(identity);
    redraw();
  }

  return h('button', { type: 'button', class: look, title: hint, 'aria-label': name, 'aria-disabled': off && 'true', onclick }, label);
}
