// The list of groups.

/** @import { Verdict } from './health.js' */
/** @import { Page } from './main.js' */
/** @import { Group } from './types.js' */
import { h } from './dom.js';
import { count } from './format.js';
import { isCutFromClients } from './health.js';
import { Listing } from './listing.js';
import { live } from './live.js';
import { badge, empty, lastKnown, linkTo, pageHeading } from './parts.js';

const MAX_TOPICS = 3;

/**
 * @param {Group} group
 * @returns {Verdict}
 */
export function groupVerdict({ state, stale, coordinator }) {
  if (stale) return { tone: 'bad', text: 'Coordinator not answering' };
  if (isCutFromClients(coordinator)) return { tone: 'bad', text: 'Coordinator unreachable', hint: 'A fault cuts its coordinator off from clients' };
  return { tone: state === 'Stable' ? 'good' : ['Empty', 'Dead'].includes(state) ? 'plain' : 'warn', text: state };
}

/**
 * @param {Group} group
 * @returns {import('./dom.js').Content}
 */
export function lagOf({ lag, stale, offsets }) {
  return lastKnown(count(lag), stale || offsets.some((offset) => offset.stale));
}

/**
 * @param {Group} group
 * @returns {import('./dom.js').Content}
 */
function topicsOf({ offsets }) {
  const names = [...new Set(offsets.map(({ topic }) => topic))];
  return [names.slice(0, MAX_TOPICS).map((name, i) => [i > 0 && ', ', linkTo('topic', name)]), names.length > MAX_TOPICS && ` and ${names.length - MAX_TOPICS} more`];
}

/** @type {Page} */
export function groupsPage() {
  const listing = new Listing();
  return () => {
    const groups = listing.matching(live.state.groups, ({ name }) => name);
    return [
      pageHeading('Groups'),
      h('section.card', {},
        h('div.buttons.tools', {}, listing.search('Filter groups')),
        live.state.groups.length === 0 ? empty('No groups yet', h('p', {}, 'A group appears when a consumer joins it, or commits an offset for it.'))
          : groups.length === 0 ? empty('No group matches the filter')
            : listing.table(groups, ({ name }) => name, [
              { title: 'Group', look: 'name', cell: ({ name }) => linkTo('group', name) },
              { title: 'State', look: 'state', cell: (group) => badge(groupVerdict(group)) },
              { title: 'Protocol', cell: ({ protocol }) => protocol },
              { title: 'Topics', look: 'name', cell: topicsOf },
              { title: 'Members', look: 'number', cell: ({ members }) => count(members.length), rank: ({ members }) => members.length },
              { title: 'Lag', look: 'number', cell: lagOf, rank: ({ lag }) => lag },
            ])),
    ];
  };
}
