package trace

import (
	"fmt"
	"slices"
	"strings"

	"github.com/twmb/franz-go/pkg/kbin"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/brokerlab/brokerlab/net/wire"
	"github.com/brokerlab/brokerlab/sim"
)

// maxUnanswered bounds the requests that are remembered for one connection. Under acks=0 none is ever answered.
const maxUnanswered = 4096

// decoder turns frames into text.
type decoder struct {
	// unanswered holds each connection's requests, without which its answers cannot be read.
	unanswered map[uint64][]wire.RequestHeader
	// topics holds the names that Metadata answers gave to topic ids.
	topics map[[16]byte]string
}

func newDecoder() *decoder {
	return &decoder{unanswered: map[uint64][]wire.RequestHeader{}, topics: map[[16]byte]string{}}
}

// follow must see every frame, printed or not. It returns the header of the request that the frame is or answers.
func (d *decoder) follow(f sim.Frame) (wire.RequestHeader, bool) {
	waiting := d.unanswered[f.Conn]
	if f.Request {
		header, ok := wire.PeekRequest(f.Data)
		if ok {
			d.unanswered[f.Conn] = append(waiting[max(0, len(waiting)+1-maxUnanswered):], header)
		}
		return header, ok
	}
	answered := (&kbin.Reader{Src: f.Data}).Int32()
	i := slices.IndexFunc(waiting, func(h wire.RequestHeader) bool { return h.CorrelationID == answered })
	if i < 0 {
		return wire.RequestHeader{}, false
	}
	d.unanswered[f.Conn] = waiting[i+1:]
	if waiting[i].Key == int16(kmsg.Metadata) {
		d.learnTopics(waiting[i], f)
	}
	return waiting[i], true
}

func (d *decoder) learnTopics(header wire.RequestHeader, f sim.Frame) {
	var answer kmsg.MetadataResponse
	if read(&answer, header, f) != nil {
		return
	}
	for _, topic := range answer.Topics {
		if topic.Topic != nil {
			d.topics[topic.TopicID] = *topic.Topic
		}
	}
}

func (d *decoder) describe(header wire.RequestHeader, f sim.Frame) string {
	if header.Key >= wire.FirstPrivateKey {
		return describeQuorum(header, f)
	}
	var m message = kmsg.ResponseForKey(header.Key)
	if f.Request {
		m = kmsg.RequestForKey(header.Key)
	}
	var text strings.Builder
	fmt.Fprintf(&text, "%s v%d #%d ", kmsg.NameForKey(header.Key), header.Version, header.CorrelationID)
	if m == nil || read(m, header, f) != nil {
		fmt.Fprintf(&text, "in %d bytes that do not decode", len(f.Data))
	} else {
		printer{&text, d.topics}.message(m)
	}
	return text.String()
}

// message is a request or an answer of Kafka's protocol.
type message interface {
	SetVersion(int16)
	IsFlexible() bool
	ReadFrom([]byte) error
}

func read(m message, header wire.RequestHeader, f sim.Frame) error {
	m.SetVersion(header.Version)
	r := pastHeader(f)
	if m.IsFlexible() && (f.Request || header.Key != int16(kmsg.ApiVersions)) {
		kmsg.SkipTags(r)
	}
	return m.ReadFrom(r.Src)
}

// pastHeader reads on from the end of a frame's header, not counting its tags.
func pastHeader(f sim.Frame) *kbin.Reader {
	r := &kbin.Reader{Src: f.Data}
	if f.Request {
		r.Int32() // the key and its version
	}
	r.Int32() // the correlation id
	if f.Request {
		r.NullableString() // the client id
	}
	return r
}
