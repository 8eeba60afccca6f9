// Modal forms. They stand outside the page that refreshes.

/** @import { Content } from './dom.js' */
import { follow } from './actions.js';
import { messageOf } from './api.js';
import { h, render } from './dom.js';

/**
 * @typedef {object} Question
 * @property {string} title
 * @property {(values: FormData) => Content} body drawn again whenever a value changes
 * @property {string} confirm the button's label
 * @property {boolean} [dangerous]
 * @property {(values: FormData) => string} name what notices call the request, if the form is closed before its answer
 * @property {(values: FormData) => Promise<void>} submit if it fails the form stays, as typed, with the reason
 * @property {(values: FormData) => string} [next] the address to go to after a success, if the form is still open
 */

/**
 * A request cannot be taken back. So once it is sent the form offers Close in place of Cancel, and leaves its outcome to the notices.
 * @param {Question} question
 * @returns {void}
 */
export function ask({ title, body, confirm, dangerous, name, submit, next }) {
  const dialog = document.createElement('dialog');
  /** @type {{name: string, work: Promise<void>} | undefined} */
  let sent;
  let problem = '';

  /**
   * @param {SubmitEvent & {target: HTMLFormElement}} event
   * @returns {Promise<void>}
   */
  async function onsubmit(event) {
    event.preventDefault();
    if (sent) return;
    const values = new FormData(event.target);
    [sent, problem] = [{ name: name(values), work: submit(values) }, ''];
    // An inert field would drop the focus.
    event.submitter?.focus();
    draw();
    problem = await sent.work.then(() => '', messageOf);
    if (!dialog.open) return;
    sent = undefined;
    if (problem) return draw();
    dialog.close();
    if (next) location.hash = next(values);
  }

  /** @returns {void} */
  function draw() {
    const form = dialog.querySelector('form') ?? undefined;
    render(dialog, h('form', { onsubmit, onchange: draw },
      h('h2', { id: 'dialog-title' }, title),
      h('div.stack.fields', { inert: Boolean(sent) }, body(new FormData(form))),
      problem && h('p.banner.bad', { role: 'alert' }, h('b', {}, 'Error: '), problem),
      sent && h('p.banner.blue', { role: 'status' }, h('b', {}, 'The request was sent, and cannot be taken back. '), 'Its result is shown even if you close this.'),
      h('div.buttons', {},
        h('button', { type: 'button', onclick: () => dialog.close() }, sent ? 'Close' : 'Cancel'),
        h('button.primary', { type: 'submit', class: dangerous && 'danger', 'aria-disabled': sent && 'true' }, confirm))));
  }

  dialog.setAttribute('aria-labelledby', 'dialog-title');
  dialog.addEventListener('close', () => {
    dialog.remove();
    if (sent) follow(sent.name, sent.work, 0);
  });
  draw();
  document.body.append(dialog);
  dialog.showModal();
}
