package controller

import (
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/brokerlab/brokerlab/net/security"

	"github.com/twmb/franz-go/pkg/kerr"

	"github.com/brokerlab/brokerlab/broker/internal/configs"
	"github.com/brokerlab/brokerlab/broker/internal/metadata"
	"github.com/brokerlab/brokerlab/internal/bugs"
	"github.com/brokerlab/brokerlab/internal/rare"
	"github.com/brokerlab/brokerlab/internal/settings"
)

// state is all that an active controller decides from. It lasts for one term.
type state struct {
	// image holds every decision made so far, committed or not.
	image      *metadata.Image
	sessions   map[int32]*session
	properties map[string]string
	// settings follows image, and so is not the view that the node's broker has.
	settings   configs.View
	random     *rand.Rand
	bugs       bugs.Set
	firstUsers []security.SaltedPassword
	// audited is the offset of the image that Audit last saw.
	audited uint64

	// The operation that is running: its time, and the offset and records of the entry that it is filling.
	now     time.Duration
	offset  uint64
	records []metadata.Record
	reached []rare.Path
}

func newState(image *metadata.Image, properties map[string]string, random *rand.Rand) *state {
	s := &state{image: image, sessions: map[int32]*session{}, properties: properties, random: random}
	s.readSettings()
	return s
}

func (s *state) readSettings() {
	s.settings = configs.ViewOf(s.image, int32(settings.Broker.Values(s.properties).Int("node.id")), s.properties)
}

// run performs an operation and returns its decisions, which the caller must append to the log at offset.
func (s *state) run(offset uint64, now time.Duration, operation func(*state)) []metadata.Record {
	s.offset, s.now, s.records, s.reached = offset, now, nil, nil
	operation(s)
	return s.records
}

func (s *state) count(path rare.Path) { s.reached = append(s.reached, path) }

// record makes a decision. The rest of the operation sees its effect.
func (s *state) record(r metadata.Record) {
	if _, err := s.image.Apply(s.offset, r); err != nil {
		panic(fmt.Sprintf("the controller made a decision that does not apply: %v", err))
	}
	if r.BrokerConfig != nil || r.Feature != nil {
		s.readSettings()
	}
	s.records = append(s.records, r)
}

// activate begins a term. Heartbeats are not in the log, so every unfenced broker gets a whole new session.
func (s *state) activate() {
	if cluster := s.cluster(); cluster.ID == "" {
		cluster.ID = metadata.NewUUID(s.random).String()
		s.record(metadata.Record{Cluster: cluster})
		s.pinMinISR()
		for _, password := range s.firstUsers {
			s.setPassword(password)
		}
	} else if s.image.HasELR() != s.hasELR() {
		s.record(metadata.Record{Cluster: cluster})
	}
	for _, b := range s.image.Brokers() {
		if !b.Fenced {
			s.renewSession(b.ID)
		}
	}
}

func (s *state) cluster() *metadata.ClusterRecord {
	return &metadata.ClusterRecord{ID: s.image.ClusterID(), NoELR: !s.hasELR()}
}

// isCurrent reports whether a request comes from the incarnation that is registered under its broker id.
func (s *state) isCurrent(id int32, epoch int64) bool {
	b := s.image.Broker(id)
	return b != nil && b.Epoch == epoch
}

// refusal is a Kafka error with a message for the user.
type refusal struct {
	kind    *kerr.Error
	message string
}

// onWire is the error code and message of an answer. A nil refusal is success.
func (r *refusal) onWire() (int16, *string) {
	if r == nil {
		return 0, nil
	}
	return r.kind.Code, &r.message
}

func refusef(kind *kerr.Error, format string, args ...any) *refusal {
	return &refusal{kind, fmt.Sprintf(format, args...)}
}
