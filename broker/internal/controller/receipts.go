package controller

import (
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/brokerlab/brokerlab/broker/internal/metadata"
	"github.com/brokerlab/brokerlab/net/batch"
)

// once runs a forwarded request's operation, unless an earlier attempt did. A broker repeats a request whose answer is
// late or lost, and judging it again would tell its caller that the topic which it has just created exists. The answer
// goes into the same entry as the decisions, so any controller that has those has it too.
//
// It returns nil for an attempt that was held up until after a later request, and that nobody waits for.
func (s *state) once(id metadata.Forwarding, req kmsg.Request, operation func() kmsg.Response) kmsg.Response {
	if receipt, ok := s.image.Receipt(id.Broker); ok && id.Compare(receipt.Forwarding) <= 0 {
		records, err := receipt.Answer.Records()
		resp := req.ResponseKind()
		resp.SetVersion(req.GetVersion())
		if id != receipt.Forwarding || err != nil || resp.ReadFrom(records[0].Value) != nil {
			return nil
		}
		return resp
	}
	resp := operation()
	if len(s.records) > 0 {
		resp.SetVersion(req.GetVersion())
		var answer batch.Builder
		answer.Append(batch.NoTimestamp, nil, resp.AppendTo(nil), nil)
		options := batch.NoProducer
		options.Codec = batch.Gzip
		s.record(metadata.Record{Cluster: s.cluster(), Receipts: []metadata.Receipt{{Forwarding: id, Answer: answer.Build(options)}}})
	}
	return resp
}
