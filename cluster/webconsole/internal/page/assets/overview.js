// The first page: how the cluster is, the buttons that break it, and what follows.

/** @import { Item } from './dom.js' */
/** @import { Page } from './main.js' */
import { actionButton, operate } from './actions.js';
import { trafficCharts } from './chart.js';
import { h } from './dom.js';
import { digest, eventList } from './events.js';
import { bytes, count, plural } from './format.js';
import { clusterVerdict, isServing, servers, tally } from './health.js';
import { controllerBanner } from './link.js';
import { live } from './live.js';
import { card, empty, figures } from './parts.js';
import { href } from './route.js';
import { serverSection } from './servers.js';

const LATEST_EVENTS = 8;

/** @type {Page} */
export function overviewPage() {
  return () => {
    const latest = digest(live.entries, LATEST_EVENTS);
    return [
      healthCard(),
      serverSection(),
      controllerBanner(),
      unanswered(),
      trafficCharts(live.throughput.topic ? [] : live.throughput.samples),
      card('Latest events', h('a', { href: href('timeline') }, 'Whole timeline'), latest.length > 0 ? eventList(latest) : empty('Nothing has happened yet')),
    ];
  };
}

/** @returns {Item} */
function healthCard() {
  const { topics, groups } = live.state;
  const partitions = topics.flatMap((topic) => topic.partitions);
  const found = tally(partitions);
  const { tone, text, detail } = clusterVerdict(found);
  const brokers = servers().filter(({ node }) => node?.broker ?? true);
  const serving = brokers.filter(isServing).length;
  const sample = live.throughput.topic ? undefined : live.throughput.samples.at(-1);
  const rate = (/** @type {number | null | undefined} */ value) => (typeof value === 'number' ? `${bytes(value)}/s` : '–');
  return h('section.card.health', { class: tone, 'aria-label': 'Health' },
    h('div.heading', {},
      h('h1', { 'aria-live': 'polite' }, text),
      h('p', {}, detail),
      found.displaced > 0 && actionButton('Elect preferred leaders', {
        look: 'small', hint: `${plural(found.displaced, 'partition')} could be led by the first replica again`, run: () => operate('POST', 'elections', {}),
      })),
    figures([
      ['Brokers serving', `${serving} of ${brokers.length}`, serving < brokers.length && 'warn'],
      ['Topics', h('a', { href: href('topics') }, count(topics.filter(({ internal }) => !internal).length))],
      ['Groups', h('a', { href: href('groups') }, count(groups.length))],
      ['Partitions', h('span', { title: 'Those of internal topics included' }, count(partitions.length))],
      ['Unavailable', count(found.unavailable), found.unavailable > 0 && 'bad'],
      ['Under min ISR', count(found.refusing), found.refusing > 0 && 'bad'],
      ['Under-replicated', count(found.short), found.short > 0 && 'warn'],
      ['Bytes in', rate(sample?.bytes_in)],
      ['Bytes out', rate(sample?.bytes_out)],
    ]));
}

/**
 * It comes and goes between polls, so it stands below the faults' buttons, which must not move under a pointer.
 * @returns {Item | false}
 */
function unanswered() {
  const { problems } = live.state;
  // With a fault in force, questions that go unanswered are expected, and the cards say why.
  return problems.length > 0 && live.faults.length === 0 && h('details.card.muted', {},
    h('summary', {}, `${plural(problems.length, 'question')} to the cluster went unanswered`),
    problems.map(({ broker, what, error }) => h('p.name', {}, broker >= 0 && `broker-${broker}: `, `${what}: ${error}`)));
}
