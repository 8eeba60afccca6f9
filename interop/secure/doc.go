// Package secure tests other people's clients and tools against a brokerlab that requires TLS and SASL, and brokerlab's
// against such an Apache Kafka.
package secure
