// The shapes of the server's answers, for the other modules' JSDoc. The browser never loads this one.
// A number that is not known is -1.

/** @typedef {{mode: 'cluster' | 'serve', version: string, bootstrap: string[], faults: boolean, verbs: Verb[], keys: Key[]}} Info */
/** @typedef {{name: string, object: 'nodes' | 'sides' | 'partition' | 'group' | 'user' | 'election', takes: string[], needs: string[], timed: boolean}} Verb */
/** @typedef {{name: string, type: 'text' | 'duration' | 'number' | 'flag' | 'names' | 'numbers', help: string}} Key */

/**
 * @typedef {object} State
 * @property {string} time
 * @property {string} cluster_id
 * @property {boolean} stale
 * @property {Broker[]} brokers
 * @property {Topic[]} topics
 * @property {Group[]} groups
 * @property {{broker: number, what: string, error: string}[]} problems
 */
/** @typedef {{id: number, addr: string, rack?: string, fenced: boolean, reachable: boolean, leaders: number, replicas: number, bytes: number}} Broker */
/** @typedef {{name: string, id: string, internal: boolean, partitions: Partition[]}} Topic */
/**
 * @typedef {object} Partition
 * @property {number} partition
 * @property {number} leader
 * @property {number} epoch
 * @property {number[]} replicas
 * @property {number[]} isr
 * @property {number} min_isr
 * @property {number[]} adding
 * @property {number[]} removing
 * @property {number} start
 * @property {number} end
 * @property {number} bytes
 * @property {boolean} stale
 */

/**
 * @typedef {object} Group
 * @property {string} name
 * @property {string} protocol
 * @property {string} state
 * @property {string} assignor
 * @property {number} coordinator
 * @property {Member[]} members
 * @property {Offset[]} offsets
 * @property {number} lag
 * @property {boolean} stale
 */
/** @typedef {{id: string, client_id: string, instance_id?: string, host: string, partitions: Record<string, number[]>}} Member */
/** @typedef {{topic: string, partition: number, member?: string, committed: number, end: number, lag: number, stale: boolean}} Offset */

/** @typedef {{samples: Sample[], topics: Record<string, Sample>}} Throughput */
/** @typedef {{time: string, records_in: number, records_committed: number, bytes_in: number | null, bytes_out: number | null, lag: number, partial: boolean}} Sample */

/**
 * @typedef {object} ClusterNode
 * @property {string} name
 * @property {number} id
 * @property {string} addr
 * @property {boolean} broker
 * @property {boolean} voter
 * @property {boolean} active_controller
 * @property {'running' | 'starting' | 'stopping' | 'paused' | 'down'} state
 * @property {string} [zone]
 * @property {number[]} faults
 * @property {string[]} cut_from
 * @property {boolean} reaches_quorum
 */
/** @typedef {{id: number, verb: string, text: string, nodes: string[] | null, since: string, until?: string, permanent: boolean, armed?: boolean, warning?: string}} Fault */
/** @typedef {{verb: string} & Record<string, string | number | boolean | string[] | number[] | string[][] | undefined>} FaultRequest */
/** @typedef {{number: number, time: string, node?: string, kind: string, text: string, event?: {topic?: string, leader?: number, error?: string}}} Entry */

/** @typedef {{topic: string, partition: number, start: number, end: number, records: LogRecord[], next: number}} RecordPage */
/** @typedef {{offset: number, time: string, key: Data | null, value: Data | null, headers: {key: Data, value: Data | null}[], header_count: number, transactional: boolean}} LogRecord */
/** @typedef {{encoding: 'text' | 'base64', text: string, size: number, cut: boolean}} Data */

/** @typedef {{version: number, partitions: {topic: string, partition: number, replicas: number[]}[]}} Assignment */
/** @typedef {{current: Assignment, proposed: Assignment}} Plan */
/** @typedef {{text: string}} Done */

export {};
