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
	// lastMillis is the end of the year 9999, past which JSON cannot write a time.
	lastMillis = 253_402_300_799_999
)

// show copies what it keeps, so that a page holds no batch in memory.
func (r *reader) show(b batch.Batch, records []batch.Record) []Record {
	shown := make([]Record, len(records))
	for i, record := range records {
		headers := make([]Header, min(len(record.Headers), maxHeaders))
		for j := range headers {
			headers[j] = Header{Key: showBytes([]byte(record.Headers[j].Key), headerBytes), Value: showNullable(record.Headers[j].Value, headerBytes)}
		}
		shown[i] = Record{
			Offset: record.Offset, Time: time.UnixMilli(min(max(record.Timestamp, 0), lastMillis)).UTC(),
			Key: showNullable(record.Key, keyBytes), Value: showNullable(record.Value, pageValueBytes/r.limit),
			Headers: headers, HeaderCount: len(record.Headers), Transactional: b.IsTransactional(),
		}
	}
	return shown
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
