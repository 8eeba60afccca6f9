// Starts the console, and draws the frame around the page that the address names.

/** @import { Content, Item } from './dom.js' */
import { noticeList } from './actions.js';
import { takeTokenFromAddress } from './api.js';
import { h, render } from './dom.js';
import { faultsInForce } from './faults.js';
import { groupPage } from './group.js';
import { groupsPage } from './groups.js';
import { controllerBanner, linkBadge, obstacle, staleBanner } from './link.js';
import { live, refresh } from './live.js';
import { overviewPage } from './overview.js';
import { addresses, empty } from './parts.js';
import { reassignPage } from './reassign.js';
import { recordsPage } from './records.js';
import { drawWith, redraw } from './redraw.js';
import { currentRoute, href } from './route.js';
import { timelinePage } from './timeline.js';
import { topicPage } from './topic.js';
import { topicsPage } from './topics.js';

/**
 * A page is opened once, and keeps the reader's choices. It returns what draws it, from the latest answers, until it is left.
 * @typedef {(params: URLSearchParams) => (params: URLSearchParams) => Content} Page
 */

/** @type {Map<string, {open: Page, label?: string, under?: string}>} Those with a label are in the menu. */
const PAGES = new Map([
  ['overview', { open: overviewPage, label: 'Overview' }],
  ['topics', { open: topicsPage, label: 'Topics' }],
  ['topic', { open: topicPage, under: 'topics' }],
  ['records', { open: recordsPage, label: 'Records' }],
  ['groups', { open: groupsPage, label: 'Groups' }],
  ['group', { open: groupPage, under: 'groups' }],
  ['reassign', { open: reassignPage, label: 'Reassign' }],
  ['timeline', { open: timelinePage, label: 'Timeline' }],
]);

/** @type {Page} */
function missingPage() {
  return () => h('div.card', {}, empty('There is no such page', h('a', { href: href('overview') }, 'Go to the overview')));
}

const root = /** @type {HTMLElement} */ (document.getElementById('console'));
/** @type {{key: string, draw: ReturnType<Page>} | undefined} */
let opened;

/** @returns {void} */
function draw() {
  const { page, params } = currentRoute();
  const known = PAGES.get(page);
  const key = `${page} ${params.get('name')}`;
  const blocked = obstacle();
  const turned = opened !== undefined && opened.key !== key && !blocked;
  if (!blocked && opened?.key !== key) opened = { key, draw: (known?.open ?? missingPage)(params) };
  document.title = [params.get('name') ?? known?.label, 'brokerlab'].filter(Boolean).join(' · ');
  render(root,
    header(known?.under ?? page),
    blocked ? h('main', { key: 'blocked' }, blocked)
      : h('main.stack', { key, tabindex: -1, class: live.link !== 'live' && 'stale' }, staleBanner(), page !== 'overview' && controllerBanner(), opened?.draw(params)),
    !blocked && footer(),
    // The overview has places of its own for faults and for the controller's banner.
    h('aside.dock', {}, noticeList(), !blocked && page !== 'overview' && live.faults.length > 0 && h('div.faults', {}, h('span.muted', {}, 'In force'), faultsInForce())));
  if (turned) {
    root.querySelector('main')?.focus({ preventScroll: true });
    scrollTo(0, 0);
  }
}

/**
 * @param {string} section
 * @returns {Item}
 */
function header(section) {
  return h('header.top', {}, h('div', {},
    h('a.brand', { href: href('overview') }, h('img', { src: 'assets/icon.svg', alt: '', width: 24, height: 24 }), 'brokerlab'),
    h('nav', { 'aria-label': 'Pages' }, [...PAGES].map(([page, { label }]) => label && h('a', { href: href(page), 'aria-current': page === section && 'page' }, label))),
    linkBadge()));
}

/** @returns {Item} */
function footer() {
  const { mode, version, bootstrap } = live.info;
  return h('footer.buttons.wide.muted', {},
    h('span', {}, 'Bootstrap servers ', addresses(bootstrap)),
    live.state.cluster_id && h('span', {}, `Cluster ${live.state.cluster_id}`),
    h('span', {}, `brokerlab ${mode} ${version}`));
}

/** @returns {void} */
function arrive() {
  takeTokenFromAddress();
  redraw();
  refresh();
}

drawWith(draw);
addEventListener('hashchange', arrive);
document.addEventListener('visibilitychange', () => document.hidden || refresh());
arrive();
