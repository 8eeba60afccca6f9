// A card for each node, with the buttons that break and restore it.

/** @import { Item } from './dom.js' */
/** @import { Server } from './health.js' */
/** @import { ClusterNode } from './types.js' */
import { actionButton } from './actions.js';
import { ask } from './dialog.js';
import { h } from './dom.js';
import { askForFault, HINTS } from './fault-form.js';
import { durationChoice, faultsInForce, healAll, inject, injectForAWhile, undo } from './faults.js';
import { bytes, count, few } from './format.js';
import { servers, serverVerdict } from './health.js';
import { live } from './live.js';
import { badge } from './parts.js';

const RARER_FAULTS = [
  { verb: 'stop', label: 'Stop' },
  { verb: 'power-loss', label: 'Cut the power' },
  { verb: 'delay', by: '200ms', label: 'Slow the network', hint: 'Adds 200 ms to each direction of its links' },
  { verb: 'disk-slow', by: '100ms', label: 'Slow the disk', hint: 'Adds 100 ms to each read, write and sync' },
  { verb: 'disk-full', label: 'Fill the disk' },
];

/** @returns {Item} */
export function serverSection() {
  const { faults } = live.info;
  const anythingToHeal = live.faults.length > 0 || live.nodes.some(({ state }) => state === 'down');
  const zones = Map.groupBy(servers(), ({ node, broker }) => node?.zone ?? broker?.rack ?? '');
  return h('section.stack', { 'aria-label': 'Nodes' },
    h('div.nodes', {}, zones.size === 1 && zones.has('') ? servers().map(serverCard) : [...zones].map(([zone, members]) => zoneColumn(zone, members))),
    faults && h('div.card.heading.in-force', {},
      h('div.faults', {}, h('h2', {}, 'Faults'),
        live.faults.length === 0 && h('span.muted', {}, 'None in force. Kill, pause or isolate a broker, and watch the cluster recover.'),
        faultsInForce()),
      durationChoice(),
      actionButton('Inject a fault…', { run: () => askForFault() }),
      actionButton('Heal all', { disabled: !anythingToHeal, run: healAll })));
}

/**
 * @param {string} zone empty for the nodes that are in none
 * @param {Server[]} members
 * @returns {Item}
 */
function zoneColumn(zone, members) {
  const nodes = members.flatMap(({ node }) => node ?? []);
  // A rack that was given only as a broker's setting is no zone that a fault can name.
  const who = nodes.every((node) => node.zone) ? `zone(${zone})` : nodes.map(({ name }) => name);
  /** @type {(label: string, hint: string) => Item} */
  const button = (label, hint) => actionButton(label, {
    name: `${label} zone ${zone}`, hint, look: 'small danger', disabled: nodes.every(({ state }) => state === 'down'),
    run: () => injectForAWhile({ verb: label.toLowerCase(), who }),
  });
  return h('section.stack.zone', { key: zone, 'aria-label': zone ? `Zone ${zone}` : 'In no zone' },
    h('div.heading', {},
      h('h2', {}, zone ? ['Zone ', h('bdi', {}, zone)] : 'In no zone'),
      zone && nodes.length > 0 && [button('Kill', 'Ends every process in the zone'), button('Isolate', 'Cuts the zone off from other nodes and from clients')]),
    members.map(serverCard));
}

/**
 * @param {Server} server
 * @returns {Item}
 */
function serverCard(server) {
  const { name, node, broker } = server;
  const { tone, text } = serverVerdict(server);
  const facts = broker
    ? [`leads ${count(broker.leaders)} of ${count(broker.replicas)}`, broker.bytes >= 0 && bytes(broker.bytes)]
    : [node?.broker ? 'not registered yet' : 'holds no partitions'];
  const cutFrom = node?.cut_from.toSorted((a, b) => Number(b === 'clients') - Number(a === 'clients')) ?? [];
  return h('article.card.node', { key: name, class: tone, 'aria-label': name },
    h('div.heading', {},
      h('h2', {}, name),
      node?.active_controller && badge({ tone: 'blue', text: 'Controller' }),
      broker?.fenced && text !== 'Fenced' && badge({ tone: 'plain', text: 'Fenced' }),
      badge({ tone, text })),
    h('p.muted', {}, [broker?.addr ?? node?.addr, ...facts].filter(Boolean).join(' · ')),
    node && buttons(node, text),
    // It stands last, so that the buttons do not move under a pointer.
    cutFrom.length > 0 && h('p.muted.name', {}, `Cut off from ${few(cutFrom)}`));
}

/**
 * @param {ClusterNode} node
 * @param {string} condition
 * @returns {Item}
 */
function buttons({ name, state, faults }, condition) {
  const down = state === 'down';
  const ailing = down || faults.length > 0;
  /** @type {(label: string, disabled: boolean) => Item} */
  const button = (label, disabled) => actionButton(label, {
    name: `${label} ${name}`, hint: HINTS[label.toLowerCase()], disabled, look: 'danger', run: () => injectForAWhile({ verb: label.toLowerCase(), who: name }),
  });
  return h('div.buttons', {},
    button('Kill', down),
    button('Pause', down || state === 'paused'),
    button('Isolate', down || condition === 'Isolated'),
    menu(name, down),
    actionButton('Restore', {
      name: `Restore ${name}`, hint: 'Undoes every fault on it', look: ailing ? 'primary restore' : 'restore', disabled: !ailing,
      run: () => (faults.length > 0 ? undo(faults) : inject({ verb: 'start', who: name })),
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
      RARER_FAULTS.map(({ verb, by, label, hint }) => item(label, hint ?? HINTS[verb], () => injectForAWhile({ verb, by, who }))),
      item('Wipe…', HINTS.wipe, () => confirmWipe(who)),
      item('Another fault…', 'Any verb, with all its keys', () => askForFault(who))),
  ];
}

/**
 * @param {string} who
 * @returns {void}
 */
function confirmWipe(who) {
  ask({
    title: `Wipe ${who}?`,
    body: () => h('p', {}, 'It is killed, and its partitions are deleted from its disk. Records that no other replica holds are lost for good.'),
    confirm: 'Wipe',
    dangerous: true,
    name: () => `Wipe ${who}`,
    submit: () => injectForAWhile({ verb: 'wipe', who }),
  });
}
