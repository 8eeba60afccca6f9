// Package javaclient holds tests on Apache Kafka that take minutes, behind the build tag javaclient: the lab's client
// beside Kafka's verifiable producer and consumer, and the checkers on a healthy cluster. See docs/internals/fidelity.md.
package javaclient
