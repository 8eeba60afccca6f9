// Package targets tests "brokerlab run" on the simulator, on brokerlab processes, on Apache Kafka and on a cluster
// that is not the lab's. It needs Linux, where it finds processes in /proc.
package targets
