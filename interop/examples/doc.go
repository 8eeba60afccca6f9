// Package examples shows brokertest with franz-go, sarama and kafka-go. Each file stands alone: copy it into your
// module, and put your own producer or consumer in the place of the one there.
package examples
