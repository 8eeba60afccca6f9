package consumer

import (
	"math"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/brokerlab/brokerlab/workloads/internal/client"
)

// session is the fetches to one node. Within a fetch session (KIP-227), a request names only what has changed.
type session struct {
	node     *client.Node
	answered func(*kmsg.FetchResponse, error)
	inFlight bool
	// retryAt and pause pace the fetches that are refused.
	retryAt, pause time.Duration

	// An epoch of 0 asks for a new session, in place of the one with this id if there is one.
	id, epoch int32
	members   []member
	request   kmsg.FetchRequest
}

// member is a partition as the broker's side of the session has it.
type member struct {
	asked
	topicID [16]byte
	from    int64
	wanted  bool
}

// begin returns an empty request, in the memory of the last one.
func (s *session) begin() *kmsg.FetchRequest {
	s.request = kmsg.FetchRequest{Topics: s.request.Topics[:0]}
	s.request.Default()
	s.request.SessionID, s.request.SessionEpoch = s.id, s.epoch
	if s.epoch == 0 {
		s.members = s.members[:0]
	}
	for i := range s.members {
		s.members[i].wanted = false
	}
	return &s.request
}

// include makes a partition part of the fetch.
func (s *session) include(req *kmsg.FetchRequest, a *assignment, maxBytes int32) {
	now := member{asked{a, a.version}, a.topic.ID, a.offset, true}
	i := slices.IndexFunc(s.members, func(m member) bool { return m.name == a.name && m.topicID == now.topicID })
	if i < 0 {
		s.members = append(s.members, now)
	} else {
		s.members[i].wanted = true
		if s.members[i] == now {
			return
		}
		s.members[i] = now
	}
	if last := len(req.Topics) - 1; last < 0 || req.Topics[last].Topic != a.name.Topic {
		req.Topics = slices.Grow(req.Topics, 1)[:last+2]
		added := &req.Topics[last+1]
		*added = kmsg.FetchRequestTopic{Topic: a.name.Topic, TopicID: now.topicID, Partitions: added.Partitions[:0]}
	}
	p := kmsg.NewFetchRequestTopicPartition()
	p.Partition, p.CurrentLeaderEpoch, p.FetchOffset, p.PartitionMaxBytes = a.name.Partition, a.leaderEpoch, a.offset, maxBytes
	topic := &req.Topics[len(req.Topics)-1]
	topic.Partitions = append(topic.Partitions, p)
}

// dropTheRest takes the partitions that were not included out of the session.
func (s *session) dropTheRest(req *kmsg.FetchRequest) {
	s.members = slices.DeleteFunc(s.members, func(m member) bool {
		if !m.wanted {
			req.ForgottenTopics = append(req.ForgottenTopics, kmsg.FetchRequestForgottenTopic{
				Topic: m.name.Topic, TopicID: m.topicID, Partitions: []int32{m.name.Partition},
			})
		}
		return !m.wanted
	})
}

// find matches part of an answer, which names its topic or from version 13 gives its id.
func (s *session) find(topic *kmsg.FetchResponseTopic, partition int32) (asked, bool) {
	for i := range s.members {
		m := &s.members[i]
		if m.name.Partition == partition && (m.name.Topic == topic.Topic || topic.Topic == "" && m.topicID == topic.TopicID) {
			return m.asked, true
		}
	}
	return asked{}, false
}

// advance takes the session id of an answer, which is 0 if the broker keeps no session.
func (s *session) advance(id int32) {
	s.id, s.epoch = id, s.epoch%math.MaxInt32+1
	if id == 0 {
		s.epoch = 0
	}
}

func (s *session) restart() { s.epoch = 0 }
