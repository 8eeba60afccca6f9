package quorum

import (
	"encoding/binary"
	"time"

	"github.com/twmb/franz-go/pkg/kbin"
	"github.com/twmb/franz-go/pkg/kmsg"
	pb "go.etcd.io/raft/v3/raftpb"
	"google.golang.org/protobuf/proto"

	"github.com/brokerlab/brokerlab/net/wire"
)

const (
	exchangeKey = wire.FirstPrivateKey
	pollKey     = wire.FirstPrivateKey + 1
)

// versionZero is the part of kmsg's interfaces that all private messages share.
type versionZero struct{}

func (versionZero) MaxVersion() int16 { return 0 }
func (versionZero) GetVersion() int16 { return 0 }
func (versionZero) SetVersion(int16)  {}
func (versionZero) IsFlexible() bool  { return false }

// exchange carries raft's messages between two voters. It is both the request and its answer.
type exchange struct {
	versionZero
	messages []*pb.Message
}

func (*exchange) Key() int16                   { return exchangeKey }
func (*exchange) RequestKind() kmsg.Request    { return &exchange{} }
func (*exchange) ResponseKind() kmsg.Response  { return &exchange{} }
func (e *exchange) AppendTo(dst []byte) []byte { return appendMessages(dst, e.messages...) }

func (e *exchange) ReadFrom(src []byte) (err error) {
	e.messages, err = readMessages(src)
	return err
}

// appendMessages writes each message after its length.
func appendMessages(dst []byte, messages ...*pb.Message) []byte {
	for _, m := range messages {
		start := len(dst)
		var err error
		dst, err = proto.MarshalOptions{Deterministic: true}.MarshalAppend(append(dst, 0, 0, 0, 0), m)
		must(err)
		binary.BigEndian.PutUint32(dst[start:], uint32(len(dst)-start-4))
	}
	return dst
}

func readMessages(src []byte) ([]*pb.Message, error) {
	var messages []*pb.Message
	for r := (kbin.Reader{Src: src}); len(r.Src) > 0; {
		encoded, m := r.Bytes(), &pb.Message{}
		if err := r.Complete(); err != nil {
			return nil, err
		}
		if err := proto.Unmarshal(encoded, m); err != nil {
			return nil, err
		}
		messages = append(messages, m)
	}
	return messages, nil
}

// pollRequest asks the active controller for the committed log past an index, waiting if there is none yet.
type pollRequest struct {
	versionZero
	node    int32
	after   uint64
	maxWait time.Duration
}

func (*pollRequest) Key() int16                  { return pollKey }
func (*pollRequest) ResponseKind() kmsg.Response { return &pollResponse{} }

func (p *pollRequest) AppendTo(dst []byte) []byte {
	dst = kbin.AppendInt32(dst, p.node)
	return kbin.AppendInt32(kbin.AppendInt64(dst, int64(p.after)), int32(p.maxWait.Milliseconds()))
}

func (p *pollRequest) ReadFrom(src []byte) error {
	r := kbin.Reader{Src: src}
	p.node, p.after, p.maxWait = r.Int32(), uint64(r.Int64()), time.Duration(r.Int32())*time.Millisecond
	return r.Complete()
}

// pollResponse is the next stretch of the log: a snapshot if the poller was too far behind, and then entries.
type pollResponse struct {
	versionZero
	notActive bool
	// snapshot has index 0 if there is none.
	snapshot indexed
	// entries include the empty ones that open terms.
	entries []indexed
}

type indexed struct {
	index uint64
	data  []byte
}

func (*pollResponse) Key() int16                { return pollKey }
func (*pollResponse) RequestKind() kmsg.Request { return &pollRequest{} }

func (p *pollResponse) AppendTo(dst []byte) []byte {
	dst = p.snapshot.appendTo(kbin.AppendBool(dst, p.notActive))
	for _, entry := range p.entries {
		dst = entry.appendTo(dst)
	}
	return dst
}

func (p *pollResponse) ReadFrom(src []byte) error {
	r := &kbin.Reader{Src: src}
	p.notActive, p.snapshot = r.Bool(), readIndexed(r)
	for r.Ok() && len(r.Src) > 0 {
		p.entries = append(p.entries, readIndexed(r))
	}
	return r.Complete()
}

func (i indexed) appendTo(dst []byte) []byte {
	return kbin.AppendBytes(kbin.AppendInt64(dst, int64(i.index)), i.data)
}

func readIndexed(r *kbin.Reader) indexed { return indexed{uint64(r.Int64()), r.Bytes()} }
