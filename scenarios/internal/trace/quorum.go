package trace

import (
	"fmt"
	"strings"

	"github.com/twmb/franz-go/pkg/kbin"
	pb "go.etcd.io/raft/v3/raftpb"
	"google.golang.org/protobuf/proto"

	"github.com/brokerlab/brokerlab/net/wire"
	"github.com/brokerlab/brokerlab/sim"
)

// describeQuorum reads the two requests that are brokerlab's own: raft's messages between voters, and a node's poll
// of the metadata log.
func describeQuorum(header wire.RequestHeader, f sim.Frame) string {
	r := pastHeader(f)
	name := "MetadataPoll"
	var fields string
	switch {
	case header.Key == wire.FirstPrivateKey:
		name, fields = "Raft", raftMessages(r)
	case f.Request:
		fields = fmt.Sprintf("Node=%d After=%d MaxWaitMillis=%d", r.Int32(), r.Int64(), r.Int32())
	default:
		fields = metadataEntries(r)
	}
	if r.Complete() != nil || len(r.Src) > 0 {
		return fmt.Sprintf("%s #%d in %d bytes that do not decode", name, header.CorrelationID, len(f.Data))
	}
	return fmt.Sprintf("%s #%d {%s}", name, header.CorrelationID, fields)
}

func raftMessages(r *kbin.Reader) string {
	var texts []string
	for r.Ok() && len(r.Src) > 0 {
		m := &pb.Message{}
		if err := proto.Unmarshal(r.Bytes(), m); err != nil {
			texts = append(texts, "a message that does not decode")
			continue
		}
		texts = append(texts, fmt.Sprintf("%s Term=%d LogTerm=%d Index=%d Commit=%d Entries=%d Reject=%t",
			m.GetType(), m.GetTerm(), m.GetLogTerm(), m.GetIndex(), m.GetCommit(), len(m.GetEntries()), m.GetReject()))
	}
	return strings.Join(texts, "; ")
}

func metadataEntries(r *kbin.Reader) string {
	notActive, snapshot := r.Bool(), r.Int64()
	r.Bytes()
	var indexes []int64
	for r.Ok() && len(r.Src) > 0 {
		indexes = append(indexes, r.Int64())
		r.Bytes()
	}
	return fmt.Sprintf("NotActive=%t Snapshot=%d Entries=%v", notActive, snapshot, indexes)
}
