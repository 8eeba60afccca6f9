// Package ecosystem tests Kafka Streams, Kafka Connect, MirrorMaker 2 and Avro, all unmodified, against live clusters.
// The tests run one at a time, since each keeps a JVM busy.
package ecosystem
