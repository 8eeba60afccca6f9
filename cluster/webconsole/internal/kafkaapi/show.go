package kafkaapi

import (
	"encoding/base64"
	"time"
	"unicode/utf8"

	"github.com/brokerlab/brokerlab/net/batch"
)

// How much of a record is shown.
const (
	// pageValueBytes is shared among the records that a page may hold, so a page of one shows a large value whole.
	pageValueBytes = 1 << 20
	keyBytes       = 1 << 10
	headerBytes    = 256
	maxHeaders     = 20
	// maxHeadersAlone is for a page of one, whose key has as much room as its value, and so have its headers together.
	maxHeadersAlone = 10_000
	// lastMillis is the end of the year 9999, past which JSON cannot write a time.
	lastMillis = 253_402_300_799_999
)

// show copies what it keeps, so that a page holds no batch in memory.
func (r *reader) show(b batch.Batch, records []batch.Record) []Record {
	shown, keyRoom := make([]Record, len(records)), keyBytes
	if r.limit == 1 {
		keyRoom = pageValueBytes
	}
	for i, record := range records {
		shown[i] = Record{
			Offset: record.Offset, Time: time.UnixMilli(min(max(record.Timestamp, 0), lastMillis)).UTC(),
			Key: showNullable(record.Key, keyRoom), Value: showNullable(record.Value, pageValueBytes/r.limit),
			Headers: r.showHeaders(record), HeaderCount: len(record.Headers), Transactional: b.IsTransactional(),
		}
	}
	return shown
}

func (r *reader) showHeaders(record batch.Record) []Header {
	count, spare := maxHeaders, 0
	if r.limit == 1 {
		count, spare = maxHeadersAlone, pageValueBytes
	}
	// Each key and value has headerBytes of its own, and takes what more it needs from the spare bytes while they last.
	room := func(size int) int {
		extra := min(max(size-headerBytes, 0), spare)
		spare -= extra
		return headerBytes + extra
	}
	headers := make([]Header, min(len(record.Headers), count))
	for i, header := range record.Headers[:len(headers)] {
		headers[i] = Header{Key: showBytes([]byte(header.Key), room(len(header.Key))), Value: showNullable(header.Value, room(len(header.Value)))}
	}
	return headers
}

func showNullable(data []byte, most int) *Data {
	if data == nil {
		return nil
	}
	return new(showBytes(data, most))
}

func showBytes(data []byte, most int) Data {
	end := min(len(data), most)
	if !utf8.Valid(data) {
		return Data{Encoding: "base64", Text: base64.StdEncoding.EncodeToString(data[:end]), Size: len(data), Cut: end < len(data)}
	}
	for end < len(data) && !utf8.RuneStart(data[end]) {
		end--
	}
	return Data{Encoding: "text", Text: string(data[:end]), Size: len(data), Cut: end < len(data)}
}
