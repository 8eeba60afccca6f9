package controller

import (
	"fmt"
	"time"

	"github.com/brokerlab/brokerlab/broker/internal/metadata"
)

// session is what the active controller has heard from a broker. Every unfenced broker has one.
type session struct {
	expires time.Duration
	// metadataOffset is how far the broker has applied the metadata log.
	metadataOffset int64
	// shutdownOffset is the entry that moved the broker's leaderships away, if it was made in this term.
	shutdownOffset int64
	// emptied is the last incarnation that asked to register with an empty disk during this session.
	emptied metadata.UUID
}

func (s *state) sessionTimeout() time.Duration { return s.settings.Millis("broker.session.timeout.ms") }

func (s *state) renewSession(id int32) *session {
	if s.sessions[id] == nil {
		s.sessions[id] = &session{}
	}
	s.sessions[id].expires = s.now + s.sessionTimeout()
	return s.sessions[id]
}

// oldestSession is the next to expire, or nil if there is none.
func (s *state) oldestSession() (broker *metadata.Broker, oldest *session) {
	for _, b := range s.image.Brokers() {
		if candidate := s.sessions[b.ID]; candidate != nil && (oldest == nil || candidate.expires < oldest.expires) {
			broker, oldest = b, candidate
		}
	}
	return broker, oldest
}

// expireSession ends the oldest session if it is due. As in Kafka, brokers that fall silent together are fenced
// one at a time, so a leadership may pass through one that is about to be fenced.
func (s *state) expireSession() {
	if b, oldest := s.oldestSession(); oldest != nil && oldest.expires <= s.now {
		delete(s.sessions, b.ID)
		s.fence(b, fmt.Sprintf("no heartbeat for %v", s.sessionTimeout()))
	}
}

// activeBrokersReached reports whether every active broker has applied the entry at offset.
func (s *state) activeBrokersReached(offset int64) bool {
	for _, b := range s.image.Brokers() {
		if s.image.IsActive(b.ID) && s.sessions[b.ID].metadataOffset < offset {
			return false
		}
	}
	return true
}
