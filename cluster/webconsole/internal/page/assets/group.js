// One group: its members, and how far behind it is.

/** @import { Item } from './dom.js' */
/** @import { Page } from './main.js' */
/** @import { Group } from './types.js' */
import { actionButton } from './actions.js';
import { chart } from './chart.js';
import { h } from './dom.js';
import { HINTS } from './fault-form.js';
import { durationChoice, inject, injectForAWhile } from './faults.js';
import { count, ranges } from './format.js';
import { groupVerdict, lagOf } from './groups.js';
import { Listing } from './listing.js';
import { findNode, live } from './live.js';
import { badge, below, card, empty, figures, lastKnown, linkTo, pageHeading } from './parts.js';
import { href } from './route.js';

/** @type {Page} */
export function groupPage() {
  const members = new Listing(20);
  const offsets = new Listing();
  return (params) => {
    const name = params.get('name') ?? '';
    const group = live.state.groups.find((one) => one.name === name);
    const title = below('groups', 'Groups', name);
    if (!group) return [pageHeading(title), h('div.card', {}, empty('There is no such group', h('p', {}, 'It may have been deleted, or have expired.')))];
    const lags = live.lags.get(name) ?? [];
    return [
      pageHeading(title, live.info.faults && faultButtons(group)),
      h('section.card', { 'aria-label': 'Summary' }, figures([
        ['State', badge(groupVerdict(group))],
        ['Lag', lagOf(group)],
        ['Members', count(group.members.length)],
        ['Coordinator', h('span.word', {}, group.coordinator < 0 ? '–' : `broker-${group.coordinator}`)],
        ['Protocol', h('span.word', {}, group.protocol)],
        ['Assignor', h('span.word', {}, group.assignor || '–')],
      ])),
      chart('Lag while this tab was open', [{ label: 'Records behind', tone: 'purple', points: lags.map(({ time, lag }) => [Date.parse(time), lag]) }], 'Not behind'),
      card('Members', false, group.members.length > 0 ? memberTable(members, group) : empty('No members', h('p', {}, 'No consumer is in this group now.'))),
      card('Offsets', false, group.offsets.length > 0 ? offsetTable(offsets, group) : empty('No partition is assigned, and no offset is committed')),
    ];
  };
}

/**
 * @param {Group} group
 * @returns {Item[]}
 */
function faultButtons({ name, coordinator, members }) {
  const node = findNode(coordinator);
  return [
    durationChoice(),
    actionButton('Force a rebalance', {
      look: 'danger', hint: HINTS.rebalance, disabled: members.length === 0,
      run: () => injectForAWhile({ verb: 'rebalance', who: name }),
    }),
    actionButton('Kill coordinator', {
      look: 'danger', disabled: !node || node.state === 'down', run: () => injectForAWhile({ verb: 'kill', who: `broker-${coordinator}` }),
    }),
  ];
}

/**
 * @param {Listing} listing
 * @param {Group} group
 * @returns {Item}
 */
function memberTable(listing, { name, members }) {
  return listing.table(members, ({ id }) => id, [
    { title: 'Client', look: 'name', cell: (member) => [member.client_id, member.instance_id && h('div.muted', {}, `instance ${member.instance_id}`)] },
    { title: 'Member id', look: 'name', cell: ({ id }) => h('span.muted', {}, id) },
    { title: 'Host', look: 'nowrap', cell: ({ host }) => host.replace(/^\//, '') },
    {
      title: 'Partitions',
      look: 'name',
      cell: ({ partitions }) => {
        const assigned = Object.entries(partitions ?? {}).filter(([, numbers]) => numbers.length > 0);
        return assigned.length === 0 ? h('span.muted', {}, 'none') : assigned.map(([topic, numbers]) => h('div', {}, linkTo('topic', topic), ` ${ranges(numbers)}`));
      },
    },
    live.info.faults && {
      title: 'Fault',
      look: 'number',
      cell: ({ id }) => actionButton('Evict', { name: `Evict ${id}`, look: 'small danger', run: () => inject({ verb: 'evict', who: name, member: id }) }),
    },
  ]);
}

/**
 * @param {Listing} listing
 * @param {Group} group
 * @returns {Item}
 */
function offsetTable(listing, { members, offsets }) {
  const clients = new Map(members.map((member) => [member.id, member.client_id]));
  return listing.table(offsets, ({ topic, partition }) => `${topic}/${partition}`, [
    { title: 'Topic', look: 'name', cell: ({ topic }) => linkTo('topic', topic) },
    { title: 'Partition', cell: ({ partition }) => partition },
    { title: 'Read by', look: 'name', cell: ({ member }) => (member ? h('span', { title: member }, clients.get(member) ?? member) : h('span.muted', {}, 'nobody')) },
    {
      title: 'Committed',
      look: 'number',
      cell: ({ topic, partition, committed, stale }) => (committed < 0 ? '–'
        : h('a', { href: href('records', { topic, partition, offset: committed }), title: 'Browse the records from here on' }, lastKnown(count(committed), stale))),
    },
    { title: 'End', look: 'number', cell: ({ end, stale }) => lastKnown(count(end), stale) },
    { title: 'Lag', look: 'number', cell: ({ lag, stale }) => lastKnown(count(lag), stale), rank: ({ lag }) => lag },
  ]);
}
