// Package checkers judges a history: it finds the anomalies in what clients saw, says which of them Kafka itself
// permits, and gives the verdict.
package checkers
