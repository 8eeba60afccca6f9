// Package batch reads, checks and builds Kafka's version 2 record batches, in every compression codec.
//
// A batch is the unit that producers send, logs store and consumers fetch, in the same bytes throughout:
//
//	base offset, length, leader epoch, magic, CRC | attributes, timestamps, producer, sequence, count | records
//
// The CRC covers only what follows it, so a leader gives a batch its offset and epoch without computing it again. Only
// the records are compressed, and each holds its offset and time as a difference from the header's. A control batch
// holds the marker that ends a transaction.
//
// It keeps no state but pools of codecs and a bound on their use, so it may be used from any goroutine. Its errors
// about a batch's contents wrap the *kerr.Error that a broker answers with.
package batch
