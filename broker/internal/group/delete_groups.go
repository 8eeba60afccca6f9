package group

// DeleteGroups, versions 0 to 3.

import (
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/brokerlab/brokerlab/internal/event"
	"github.com/brokerlab/brokerlab/net/wire"
)

// DeleteGroups removes groups that have no members, with their offsets.
func (c *Coordinator) DeleteGroups(call *wire.Call, req *kmsg.DeleteGroupsRequest) {
	resp := &kmsg.DeleteGroupsResponse{}
	named := map[string]bool{}
	for _, id := range req.Groups {
		if !named[id] {
			named[id] = true
			resp.Groups = append(resp.Groups, kmsg.DeleteGroupsResponseGroup{Group: id})
		}
	}
	call.ReplyAfter(resp, len(resp.Groups), func(i int, done func()) {
		result := &resp.Groups[i]
		answer := func(err *kerr.Error) {
			result.ErrorCode = wire.Code(err)
			done()
		}
		if s, err := c.shards.For(result.Group); err != nil {
			answer(err)
		} else {
			s.log.AnswerWhenCommitted(s.deleteGroup(result.Group), answer)
		}
	})
}

func (s *shard) deleteGroup(id string) *kerr.Error {
	switch g := s.groups[id]; {
	case g == nil:
		return kerr.GroupIDNotFound
	case !g.isEmpty():
		return kerr.NonEmptyGroup
	}
	if err := s.offsets.remove(id, func(event.TopicPartition, storedOffset) bool { return true }); err != nil {
		return err
	}
	return s.removeGroup(id)
}
