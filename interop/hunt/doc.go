// Package hunt searches correct programs on three Go clients, as guests of the simulator. What it finds is the client's,
// Kafka's or the lab's own.
package hunt
