// Keeps the server's latest answers, and asks again every second while the tab is visible.

/** @import { ClusterNode, Entry, Fault, Info, State, Throughput } from './types.js' */
import { ApiError, call, messageOf } from './api.js';
import { redraw } from './redraw.js';
import { currentRoute } from './route.js';

const PAUSE_MS = 700;
const MAX_ENTRIES = 10_000;
const MAX_LAG_SAMPLES = 300;

/** What the pages draw. After a failure, all but link and problem stay as they last were. */
export const live = {
  /** @type {'connecting' | 'live' | 'locked' | 'gone' | 'failing'} */
  link: 'connecting',
  problem: '',
  /** When the server last answered, or 0. */
  heard: 0,
  /** @type {Info} */
  info: { mode: 'serve', version: '', bootstrap: [], faults: false, verbs: [], keys: [] },
  /** @type {State} */
  state: { time: '', cluster_id: '', stale: false, brokers: [], topics: [], groups: [], problems: [] },
  /** @type {Throughput & {topic: string}} The samples are of this topic, or of the cluster if it is empty. */
  throughput: { topic: '', samples: [], topics: {} },
  /** @type {ClusterNode[]} */
  nodes: [],
  /** @type {Fault[]} */
  faults: [],
  /** @type {Entry[]} oldest first */
  entries: [],
  /** @type {Map<string, {time: string, lag: number}[]>} By group. The server keeps only the sum of all groups. */
  lags: new Map(),
};

let timer = 0;
let latestRound = 0;

/**
 * Asks now, and from then on. The answers to an earlier round that come later are dropped.
 * @returns {Promise<void>}
 */
export async function refresh() {
  clearTimeout(timer);
  const round = ++latestRound;
  const news = await askAll().catch(failure);
  if (round !== latestRound) return;
  Object.assign(live, news);
  if (live.link === 'live') noteLags();
  if (live.link !== 'locked' && !document.hidden) timer = setTimeout(refresh, live.link === 'live' ? PAUSE_MS : 2 * PAUSE_MS);
  redraw();
}

/** @returns {Promise<Partial<typeof live>>} */
async function askAll() {
  /** @type {Info} */
  const info = await call('GET', 'info');
  const { page, params } = currentRoute();
  const topic = page === 'topic' && findTopic(params.get('name'))?.name || '';
  const [state, throughput, entries, nodes, faults] = await Promise.all([
    /** @type {Promise<State>} */ (call('GET', 'state')),
    askThroughput(topic),
    askEntries(),
    /** @type {Promise<{nodes: ClusterNode[]}> | {nodes: []}} */ (info.faults ? call('GET', 'nodes') : { nodes: [] }),
    /** @type {Promise<{faults: Fault[]}> | {faults: []}} */ (info.faults ? call('GET', 'faults') : { faults: [] }),
  ]);
  return { link: 'live', problem: '', heard: Date.now(), info, state, throughput, entries, nodes: nodes.nodes, faults: faults.faults };
}

/**
 * @param {unknown} error
 * @returns {Partial<typeof live>}
 */
function failure(error) {
  const status = error instanceof ApiError ? error.status : -1;
  return { link: status === 401 ? 'locked' : status === 0 ? 'gone' : 'failing', problem: messageOf(error) };
}

/**
 * @param {string} topic
 * @returns {Promise<typeof live.throughput>}
 */
async function askThroughput(topic) {
  try {
    return { topic, .../** @type {Throughput} */ (await call('GET', `throughput${topic && `?topic=${encodeURIComponent(topic)}`}`)) };
  } catch (error) {
    // The topic was deleted since the last round, which this round's state will show.
    if (topic && error instanceof ApiError && error.status === 404) return { topic, samples: [], topics: {} };
    throw error;
  }
}

/**
 * Asks from the last known entry on. If that one is not the same any more, this is another run of the server.
 * @returns {Promise<Entry[]>}
 */
async function askEntries() {
  const known = live.entries;
  const last = known.at(-1);
  /** @type {{entries: Entry[]}} */
  const { entries } = await call('GET', `timeline?after=${last ? last.number - 1 : 0}`);
  if (!last) return entries;
  if (entries[0]?.time === last.time) return entries.length === 1 ? known : known.concat(entries.slice(1)).slice(-MAX_ENTRIES);
  return /** @type {{entries: Entry[]}} */ (await call('GET', 'timeline?after=0')).entries;
}

/** @returns {void} */
function noteLags() {
  const { time, groups } = live.state;
  live.lags = new Map(groups.map(({ name, lag }) => {
    const samples = live.lags.get(name) ?? [];
    if (lag >= 0 && samples.at(-1)?.time !== time) samples.push({ time, lag });
    if (samples.length > MAX_LAG_SAMPLES) samples.shift();
    return [name, samples];
  }));
}

/**
 * @param {string | null} name
 * @returns {import('./types.js').Topic | undefined}
 */
export function findTopic(name) {
  return live.state.topics.find((topic) => topic.name === name);
}

/**
 * @param {number} id
 * @returns {import('./types.js').Broker | undefined}
 */
export function findBroker(id) {
  return live.state.brokers.find((broker) => broker.id === id);
}

/**
 * @param {number} id
 * @returns {ClusterNode | undefined} none under "serve"
 */
export function findNode(id) {
  return live.nodes.find((node) => node.id === id);
}
