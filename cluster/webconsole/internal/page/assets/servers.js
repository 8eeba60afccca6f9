// A card for each node, with the buttons that break and restore it.

/** @import { Item } from './dom.js' */
/** @import { Server } from './health.js' */
/** @import { ClusterNode } from './types.js' */
import { actionButton } from './actions.js';
import { ask } from './dialog.js';
import { h } from './dom.js';
import { durationChoice, faultsInForce, healAll, inject, injectForAWhile, undo } from './faults.js';
import { bytes, count } from './format.js';
import { servers, serverVerdict } from './health.js';
import { live } from './live.js';
import { badge } from './parts.js';

const RARER_FAULTS = [
  { verb: 'stop', label: 'Stop', hint: 'Shuts down gracefully, and hands over its partitions first' },
  { verb: 'power-loss', label: 'Cut the power', hint: 'Ends silently, and loses what was not synced' },
  { verb: 'delay', by: '200ms', label: 'Slow the network', hint: 'Adds 200 ms to each direction of its links' },
  { verb: 'disk-slow', by: '100ms', label: 'Slow the disk', hint: 'Adds 100 ms to each read, write and sync' },
  { verb: 'disk-full', label: 'Fill the disk', hint: 'Fails its writes, which halts it' },
];

/** @returns {Item} */
export function serverSection() {
  const { faults } = live.info;
  const anythingToHeal = live.faults.length > 0 || live.nodes.some(({ state }) => state === 'down');
  return h('section.stack', { 'aria-label': 'Nodes' },
    h('div.nodes', {}, servers().map(serverCard)),
    faults && h('div.card.heading.in-force', {},
      h('div.faults', {}, h('h2', {}, 'Faults'),
        live.faults.length === 0 && h('span.muted', {}, 'None in force. Kill, pause or isolate a broker, and watch the cluster recover.'),
        faultsInForce()),
      durationChoice(),
      actionButton('Heal all', { disabled: !anythingToHeal, run: healAll })));
}

/**
 * @param {Server} server
 * @returns {Item}
 */
function serverCard(server) {
  const { name, node, broker } = server;
  const { tone, text } = serverVerdict(server);
  const facts = broker
    ? [`leads ${count(broker.leaders)} of ${count(broker.replicas)}`, broker.bytes >= 0 && bytes(broker.bytes), broker.rack && `rack ${broker.rack}`]
    : [node?.broker ? 'not registered yet' : 'holds no partitions'];
  return h('article.card.node', { key: name, class: tone, 'aria-label': name },
    h('div.heading', {},
      h('h2', {}, name),
      node?.active_controller && badge({ tone: 'blue', text: 'Controller' }),
      broker?.fenced && text !== 'Fenced' && badge({ tone: 'plain', text: 'Fenced' }),
      badge({ tone, text })),
    h('p.muted', {}, [broker?.addr ?? node?.addr, ...facts].filter(Boolean).join(' · ')),
    node && buttons(node, text));
}

/**
 * @param {ClusterNode} node
 * @param {string} condition
 * @returns {Item}
 */
function buttons({ name, state, faults }, condition) {
  const down = state === 'down';
  const ailing = down || Boolean(faults?.length);
  /** @type {(label: string, hint: string, disabled: boolean) => Item} */
  const button = (label, hint, disabled) => actionButton(label, {
    name: `${label} ${name}`, hint, disabled, look: 'danger', run: () => injectForAWhile({ verb: label.toLowerCase(), who: name }),
  });
  return h('div.buttons', {},
    button('Kill', 'Ends the process at once', down),
    button('Pause', 'Freezes the process, as a long garbage collection does', down || state === 'paused'),
    button('Isolate', 'Cuts it off from other nodes and from clients', down || condition === 'Isolated'),
    menu(name, down),
    actionButton('Restore', {
      name: `Restore ${name}`, hint: 'Undoes every fault on it', look: ailing ? 'primary restore' : 'restore', disabled: !ailing,
      run: () => (faults?.length ? undo(faults) : inject({ verb: 'start', who: name })),
    }));
}

/**
 * The browser closes a popover on Escape or a click outside, and gives the focus back.
 * @param {string} who
 * @param {boolean} down
 * @returns {Item[]}
 */
function menu(who, down) {
  const id = `more-${who}`;
  /** @type {(label: string, hint: string, run: () => Promise<void> | void) => Item} */
  const item = (label, hint, run) => actionButton([label, h('span.muted', {}, hint)], { name: `${label}: ${who}`, disabled: down, run });
  return [
    h('button', { type: 'button', popovertarget: id, 'aria-label': `More faults for ${who}`, title: 'More faults' }, '⋯'),
    h('div.menu', { id, popover: 'auto', onclick: () => document.getElementById(id)?.hidePopover() },
      RARER_FAULTS.map(({ verb, by, label, hint }) => item(label, hint, () => injectForAWhile({ verb, by, who }))),
      item('Wipe…', 'Kills it, and empties its disk', () => confirmWipe(who))),
  ];
}

/**
 * @param {string} who
 * @returns {void}
 */
function confirmWipe(who) {
  ask({
    title: `Wipe ${who}?`,
    body: h('p', {}, 'It is killed, and its partitions are deleted from its disk. Records that no other replica holds are lost for good.'),
    confirm: 'Wipe',
    dangerous: true,
    submit: () => injectForAWhile({ verb: 'wipe', who }),
  });
}
