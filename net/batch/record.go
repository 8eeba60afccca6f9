package batch

import "encoding/binary"

// Record is one record of a batch. A nil key or value is null, which differs from empty.
type Record struct {
	Offset    int64
	Timestamp int64
	Key       []byte
	Value     []byte
	Headers   []Header
}

// Header is a record's header.
type Header struct {
	Key   string
	Value []byte
}

// A record's length, attributes, two deltas, key length, value length and header count take a byte each at least.
const minRecordBytes = 7

// Records decodes the batch. Keys and values may share its memory. It does not check the CRC.
func (b Batch) Records() ([]Record, error) {
	data, err := b.inflate()
	if err != nil {
		return nil, err
	}
	if b.Count() < 0 || b.Count() > len(data)/minRecordBytes {
		return nil, invalid("the batch declares %d records in %d bytes", b.Count(), len(data))
	}
	records := make([]Record, b.Count())
	var f fields
	for i := range records {
		var body []byte
		if body, data = splitRecord(data); !f.parse(body) {
			return nil, errMalformed(i)
		}
		records[i] = Record{
			Offset:    b.BaseOffset() + f.offsetDelta,
			Timestamp: b.timestampOf(f.timeDelta),
			Key:       f.key.in(body),
			Value:     f.value.in(body),
			Headers:   f.headersIn(body),
		}
	}
	if len(data) > 0 {
		return nil, errMalformed(len(records))
	}
	return records, nil
}

func (b Batch) timestampOf(delta int64) int64 {
	if b.HasAppendTime() {
		return b.MaxTimestamp()
	}
	return b.FirstTimestamp() + delta
}

func errMalformed(index int) error { return invalid("record %d of the batch is malformed", index) }

// splitRecord returns the first record without its length, or nil if data does not hold all of it.
func splitRecord(data []byte) (body, rest []byte) {
	length, at := varint(data, 0)
	if at > len(data) || uint64(length) > uint64(len(data)-at) {
		return nil, data
	}
	end := at + int(length)
	return data[at:end], data[end:]
}

// span is a place in a record. A negative length is null.
type span struct{ at, length int }

func (s span) in(body []byte) []byte {
	if s.length < 0 {
		return nil
	}
	return body[s.at : s.at+s.length : s.at+s.length]
}

// fields is a record that has been checked and not copied.
type fields struct {
	timeDelta, offsetDelta int64
	key, value             span
	headerCount            int64
	headersAt              int
}

// parse reports whether body is exactly one record.
func (f *fields) parse(body []byte) bool {
	at := 1 // past the attributes, which are unused
	f.timeDelta, at = varint(body, at)
	f.offsetDelta, at = varint(body, at)
	keyLength, at := varint(body, at)
	f.key, at = span{at, int(keyLength)}, after(body, at, keyLength)
	valueLength, at := varint(body, at)
	f.value, at = span{at, int(valueLength)}, after(body, at, valueLength)
	f.headerCount, at = varint(body, at)
	f.headersAt = at
	for range f.headerCount {
		var key span
		key, at = sized(body, at)
		_, at = sized(body, at)
		if key.length < 0 || at > len(body) {
			return false
		}
	}
	return f.headerCount >= 0 && at == len(body)
}

func (f *fields) headersIn(body []byte) []Header {
	if f.headerCount == 0 {
		return nil
	}
	headers, at := make([]Header, f.headerCount), f.headersAt
	for i := range headers {
		var key, value span
		key, at = sized(body, at)
		value, at = sized(body, at)
		headers[i] = Header{string(key.in(body)), value.in(body)}
	}
	return headers
}

// varint reads a zigzag number. On failure next lies past the end of data, and stays so through further reads, so a
// caller checks once. It is kept small enough to be inlined.
func varint(data []byte, at int) (value int64, next int) {
	var u uint64
	for shift := uint(0); uint(at) < uint(len(data)) && shift < 7*binary.MaxVarintLen64; shift += 7 {
		c := data[at]
		at++
		u |= uint64(c&0x7f) << (shift & 63)
		if c < 0x80 {
			return int64(u>>1) ^ -int64(u&1), at
		}
	}
	return 0, len(data) + 1
}

// sized steps over a length and that many bytes, failing as varint does.
func sized(data []byte, at int) (s span, next int) {
	length, at := varint(data, at)
	return span{at, int(length)}, after(data, at, length)
}

// after is the end of a field of that length. A length that is too great gives a place past the end of data.
func after(data []byte, at int, length int64) int {
	return at + int(min(max(length, 0), int64(len(data))))
}
