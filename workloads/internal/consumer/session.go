package consumer

import (
	"math"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/brokerlab/brokerlab/net/wire"
	"github.com/brokerlab/brokerlab/workloads/internal/client"
)

// session is the fetches to one node. Within a fetch session (KIP-227), a request names only what has changed.
type session struct {
	node     *client.Node
	answered func(*kmsg.FetchResponse, error)
	inFlight bool
	// hasBuffered says that records from the node have yet to be polled.
	hasBuffered bool
	// retryAt and pause pace the fetches that are refused.
	retryAt, pause time.Duration

	// An epoch of 0 asks for a new session, in place of the one with this id if there is one.
	id, epoch int32
	members   []member
	// places has the index of each member, and topicIDs the id that each topic had in the last request.
	places   map[memberKey]int
	topicIDs map[string][16]byte
	request  kmsg.FetchRequest
}

// member is a partition as the broker's side of the session has it.
type member struct {
	asked
	topicID [16]byte
	from    int64
	wanted  bool
}

// memberKey has a topic's name only if the broker gave it no id.
type memberKey struct {
	topicID   [16]byte
	topic     string
	partition int32
}

func keyOf(topicID [16]byte, topic string, partition int32) memberKey {
	if topicID != [16]byte{} {
		topic = ""
	}
	return memberKey{topicID, topic, partition}
}

func (m *member) key() memberKey { return keyOf(m.topicID, m.name.Topic, m.name.Partition) }

// begin returns an empty request, in the memory of the last one.
func (s *session) begin() *kmsg.FetchRequest {
	s.request = kmsg.FetchRequest{Topics: s.request.Topics[:0]}
	s.request.Default()
	s.request.SessionID, s.request.SessionEpoch = s.id, s.epoch
	if s.epoch == 0 {
		s.members = s.members[:0]
		clear(s.places)
	}
	for i := range s.members {
		s.members[i].wanted = false
	}
	return &s.request
}

// include makes a partition part of the fetch.
func (s *session) include(req *kmsg.FetchRequest, a *assignment, maxBytes int32) {
	now := member{asked{a, a.version}, a.topic.ID, a.offset, true}
	if a.place >= len(s.members) || s.members[a.place].assignment != a || s.members[a.place].topicID != now.topicID {
		a.place = s.placeOf(now)
	}
	m := &s.members[a.place]
	if m.wanted = true; *m == now {
		return
	}
	*m = now
	p := kmsg.NewFetchRequestTopicPartition()
	p.Partition, p.CurrentLeaderEpoch, p.FetchOffset, p.PartitionMaxBytes = a.name.Partition, a.leaderEpoch, a.offset, maxBytes
	wire.AddToFetch(req, a.name.Topic, now.topicID, p)
}

// placeOf makes an empty place for a member that is new.
func (s *session) placeOf(m member) int {
	place, isMember := s.places[m.key()]
	if !isMember {
		place = len(s.members)
		s.members, s.places[m.key()] = append(s.members, member{}), place
	}
	s.topicIDs[m.name.Topic] = m.topicID
	return place
}

// dropTheRest takes the partitions that were not included out of the session.
func (s *session) dropTheRest(req *kmsg.FetchRequest) {
	kept := 0
	for i := range s.members {
		m := &s.members[i]
		if !m.wanted {
			delete(s.places, m.key())
			req.ForgottenTopics = append(req.ForgottenTopics, kmsg.FetchRequestForgottenTopic{
				Topic: m.name.Topic, TopicID: m.topicID, Partitions: []int32{m.name.Partition},
			})
			continue
		}
		if kept < i {
			s.members[kept], s.places[m.key()], m.place = *m, kept, kept
		}
		kept++
	}
	s.members = s.members[:kept]
}

// find matches part of an answer, which names its topic or from version 13 gives its id.
func (s *session) find(topic *kmsg.FetchResponseTopic, partition int32) (asked, bool) {
	id := topic.TopicID
	if topic.Topic != "" {
		id = s.topicIDs[topic.Topic]
	}
	if place, isMember := s.places[keyOf(id, topic.Topic, partition)]; isMember {
		return s.members[place].asked, true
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
