// The timeline: every event and fault that the server remembers, the newest first.

/** @import { Page } from './main.js' */
/** @import { Entry } from './types.js' */
import { h } from './dom.js';
import { eventList, isDetail } from './events.js';
import { count } from './format.js';
import { Listing } from './listing.js';
import { live } from './live.js';
import { control, empty, pageHeading, select } from './parts.js';

/** @type {Page} */
export function timelinePage() {
  const listing = new Listing(100);
  let kind = '';
  /** @type {Entry[]} */
  let entries = [];

  /**
   * @param {Event} event
   * @returns {void}
   */
  function onchange(event) {
    kind = control(event).value;
    listing.choose({});
  }

  return () => {
    // New entries would push an older page's along under the reader.
    const still = listing.options.still || listing.page > 0;
    if (!still) entries = live.entries;
    const waiting = (live.entries.at(-1)?.number ?? 0) - (entries.at(-1)?.number ?? 0);
    const kinds = [...new Set(entries.map((entry) => entry.kind)).add(kind)].sort();
    const wanted = entries.filter((entry) => (kind ? entry.kind === kind : listing.options.details || !isDetail(entry)));
    const shown = listing.matching(wanted, (entry) => `${entry.node ?? ''} ${entry.kind} ${entry.text}`).toReversed();
    return [
      pageHeading('Timeline', h('span.muted', {}, `${count(shown.length)} of ${count(entries.length)} entries`, waiting > 0 && `, and ${count(waiting)} newer held back`)),
      h('section.card', {},
        h('div.buttons.wide.tools', {},
          listing.search('Filter events'),
          select('Kind', { name: 'kind', value: kind, onchange }, ['', ...kinds.filter(Boolean)].map((name) => [name, name || 'any'])),
          listing.checkbox('details', 'Show replicas’ own events and internal topics'),
          listing.checkbox('still', 'Hold still')),
        shown.length > 0 ? listing.paged(shown, eventList) : empty(entries.length > 0 ? 'No event matches the filter' : 'Nothing has happened yet')),
    ];
  };
}
