// Package observe polls a cluster through Kafka's protocol, and keeps its latest state and its recent throughput.
// Looking changes nothing: it creates no topic, not even an internal one.
package observe
