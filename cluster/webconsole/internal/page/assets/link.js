// Says how the page stands with its server and the cluster with its controller, and asks for the token.

/** @import { Item, Leaf } from './dom.js' */
import { hasToken, setToken } from './api.js';
import { h } from './dom.js';
import { clock } from './format.js';
import { controllerTrouble } from './health.js';
import { live, refresh } from './live.js';
import { badge, empty } from './parts.js';

/** @type {Record<typeof live.link, import('./health.js').Verdict>} */
const LINKS = {
  connecting: { tone: 'plain', text: 'Connecting' },
  live: { tone: 'good', text: 'Live' },
  locked: { tone: 'warn', text: 'Locked' },
  gone: { tone: 'bad', text: 'Disconnected' },
  failing: { tone: 'bad', text: 'Failing' },
};

/** @returns {Item} */
export function linkBadge() {
  return live.link === 'live' && live.state.stale ? badge({ tone: 'warn', text: 'Stale' }) : badge(LINKS[live.link]);
}

/** @returns {Leaf} why what follows may be out of date */
export function staleBanner() {
  if (live.link !== 'live') {
    return h('p.banner.bad', { role: 'alert' }, h('b', {}, `${live.problem}. `), `This is the cluster as it was at ${clock(live.heard)}. The page keeps trying.`);
  }
  return live.state.stale && h('p.banner.warn', { role: 'alert' }, h('b', {}, 'No broker answers. '), 'Leaders, replicas and offsets are the last ones known.');
}

/** @returns {Leaf} why nothing changes in the cluster's metadata */
export function controllerBanner() {
  const trouble = live.link === 'live' && controllerTrouble();
  return trouble && h('p.banner.warn.quorum', { role: 'status' }, h('b', {}, `${trouble.text}. `), trouble.reason);
}

/** @returns {Leaf} what stands in the place of every page while there is nothing to show */
export function obstacle() {
  if (live.link === 'locked') return tokenForm();
  if (live.heard > 0) return false;
  if (live.link === 'connecting') return h('div.empty', {}, 'Connecting…');
  return h('div.card', { role: 'alert' }, empty('The cluster cannot be shown', h('p.name', {}, `${live.problem}. The page keeps trying.`)));
}

/** @returns {Item} */
function tokenForm() {
  /**
   * @param {SubmitEvent & {target: HTMLFormElement}} event
   * @returns {void}
   */
  function onsubmit(event) {
    event.preventDefault();
    setToken(String(new FormData(event.target).get('token')).trim());
    refresh();
  }
  return h('form.card.stack.token', { onsubmit },
    h('h1', {}, 'This console needs a token'),
    h('p', {}, 'It was given with ', h('code', {}, '--token'), ' or ', h('code', {}, 'BROKERLAB_TOKEN'), ', or else it is in the address that the server logged when it started.'),
    h('label.field', {}, 'Token', h('input', { name: 'token', type: 'password', required: true, autofocus: true, autocomplete: 'off' })),
    hasToken() && h('p.banner.bad', { role: 'alert' }, 'The server refused that token.'),
    h('button.primary', { type: 'submit' }, 'Unlock'));
}
