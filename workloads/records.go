package workloads

import (
	"bytes"
	"hash/crc32"
	"strconv"

	"github.com/brokerlab/brokerlab/checkers/history"
	"github.com/brokerlab/brokerlab/net/batch"
	"github.com/brokerlab/brokerlab/workloads/internal/client"
	"github.com/brokerlab/brokerlab/workloads/internal/producer"
)

// A value is its record's id, and then if there is room this separator and padding. No id contains it.
const idEnd = 0

// maxIDBytes bounds what is taken for the id of a value that the lab did not write.
const maxIDBytes = 300

// appendValue appends a value of at least sizeBytes. Its padding is random hexadecimal, which compresses by half.
func (e *Env) appendValue(dst []byte, number int64, sizeBytes int) []byte {
	dst = append(append(dst, e.Name...), '.')
	dst = append(strconv.AppendInt(dst, int64(e.Incarnation), 10), '.')
	dst = strconv.AppendInt(dst, number, 10)
	if len(dst) >= sizeBytes {
		return dst
	}
	dst = append(dst, idEnd)
	for random := e.Host.Rand(); len(dst) < sizeBytes; {
		for bits, left := random.Uint64(), 16; left > 0; bits, left = bits>>4, left-1 {
			dst = append(dst, "0123456789abcdef"[bits&15])
		}
	}
	return dst[:sizeBytes]
}

// idHeader carries the id of a record whose value cannot: a tombstone, or a service's input.
const idHeader = "id"

func describe(r *batch.Record) history.Record {
	named := r.Value
	if len(r.Headers) > 0 && r.Headers[0].Key == idHeader {
		named = r.Headers[0].Value
	}
	id, _, _ := bytes.Cut(named[:min(len(named), maxIDBytes)], []byte{idEnd})
	text := string(id) + string(r.Key) // one allocation for both
	return history.Record{Offset: r.Offset, ID: text[:len(id)], Key: text[len(id):], Sum: crc32.ChecksumIEEE(r.Value), Tombstone: r.Value == nil}
}
func appendDescribed(dst []history.Record, records []batch.Record) []history.Record {
	for i := range records {
		dst = append(dst, describe(&records[i]))
	}
	return dst
}

// send records an invoke, whose id is the record's tag, and hands the record to a producer.
func (e *Env) send(p *producer.Producer, r producer.Record) {
	e.record(sendEntry(r))
	p.Send(r)
}

func sendEntry(r producer.Record) history.Entry {
	record := describe(&batch.Record{Key: r.Key, Value: r.Value, Headers: r.Headers})
	record.Size = int32(len(r.Key) + len(r.Value))
	for _, h := range r.Headers {
		record.Size += int32(len(h.Key) + len(h.Value))
	}
	return history.Entry{Type: history.Invoke, Op: history.OpSend, ID: r.Tag, Topic: r.Topic, Records: []history.Record{record}}
}
func (e *Env) recordResult(tag int64, r producer.Result) {
	entry := history.Entry{
		Op: history.OpSend, ID: tag, Topic: r.Topic, Partition: r.Partition,
		Attempts: r.Attempts, Epoch: r.Epoch,
	}
	if r.Attempts > 0 {
		entry.Node = history.NodeOf(r.Node)
	}
	switch {
	case r.Err == nil:
		entry.Type, entry.Offset, entry.Batch = history.OK, r.Offset, r.Batch
	case r.MaybeAppended:
		entry.Type, entry.Reason = history.Unknown, client.Reason(r.Err)
	default:
		entry.Type, entry.Reason = history.Fail, client.Reason(r.Err)
	}
	e.record(entry)
}
