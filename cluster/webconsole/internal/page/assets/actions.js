// Carries out what a button asks for, and says how it went.

/** @import { Item } from './dom.js' */
/** @import { Done } from './types.js' */
import { call, messageOf } from './api.js';
import { h } from './dom.js';
import { sentence } from './format.js';
import { live, refresh } from './live.js';
import { redraw } from './redraw.js';

const NOTICE_MS = 5000;
const MAX_NOTICES = 3;

/** @type {{id: number, tone: 'good' | 'bad', text: string}[]} */
let notices = [];
let lastNotice = 0;
/** @type {Set<string>} the names of the buttons whose work is under way */
const busy = new Set();

/**
 * Good news goes by itself. Bad news stays until it is dismissed.
 * @param {'good' | 'bad'} tone
 * @param {string} text
 * @returns {void}
 */
export function notify(tone, text) {
  const id = ++lastNotice;
  notices = [...notices, { id, tone, text: sentence(text) }].slice(-MAX_NOTICES);
  if (tone === 'good') setTimeout(dismiss, NOTICE_MS, id);
  redraw();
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
 * Asks for an operator's action, shows its outcome and reports it in the server's words.
 * @param {'POST' | 'DELETE'} method
 * @param {string} path
 * @param {object} [body]
 * @returns {Promise<void>}
 */
export async function operate(method, path, body) {
  /** @type {Done} */
  const done = await call(method, path, body);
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
    try {
      await run();
    } catch (error) {
      notify('bad', `${identity}: ${messageOf(error)}`);
    }
    busy.delete(identity);
    redraw();
  }

  return h('button', { type: 'button', class: look, title: hint, 'aria-label': name, 'aria-disabled': off && 'true', onclick }, label);
}
