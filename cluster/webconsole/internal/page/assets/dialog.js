// Modal forms. They stand outside the page that refreshes.

import { messageOf } from './api.js';
import { h, render } from './dom.js';
import { sentence } from './format.js';

/**
 * @typedef {object} Question
 * @property {string} title
 * @property {import('./dom.js').Content} body
 * @property {string} confirm the button's label
 * @property {boolean} [dangerous]
 * @property {(values: FormData) => Promise<void>} submit if it fails the form stays, as typed, with the reason
 */

/**
 * @param {Question} question
 * @returns {void}
 */
export function ask({ title, body, confirm, dangerous, submit }) {
  const dialog = document.createElement('dialog');
  dialog.setAttribute('aria-labelledby', 'dialog-title');
  dialog.addEventListener('close', () => dialog.remove());
  let busy = false;

  /**
   * @param {SubmitEvent & {target: HTMLFormElement}} event
   * @returns {Promise<void>}
   */
  async function onsubmit(event) {
    event.preventDefault();
    if (busy) return;
    busy = true;
    draw('');
    try {
      await submit(new FormData(event.target));
      dialog.close();
    } catch (error) {
      busy = false;
      draw(sentence(messageOf(error)));
    }
  }

  /**
   * @param {string} problem
   * @returns {void}
   */
  function draw(problem) {
    render(dialog, h('form', { onsubmit },
      h('h2', { id: 'dialog-title' }, title),
      body,
      problem && h('p.banner.bad', { role: 'alert' }, problem),
      h('div.buttons', {},
        h('button', { type: 'button', onclick: () => dialog.close() }, 'Cancel'),
        h('button.primary', { type: 'submit', class: dangerous && 'danger', 'aria-disabled': busy && 'true' }, confirm))));
  }

  draw('');
  document.body.append(dialog);
  dialog.showModal();
}
