package chain

import (
	"fmt"
	"slices"
	"strings"

	"github.com/brokerlab/brokerlab/checkers/history"
	"github.com/brokerlab/brokerlab/checkers/internal/facts"
	"github.com/brokerlab/brokerlab/internal/event"
	"github.com/brokerlab/brokerlab/internal/fault"
)

const cureLateRequest = "transaction.version=2 would have raised the producer's epoch at each end, and so refused the late request"

// cures are keyed by what permits an anomaly.
var cures = map[string]string{
	"acks=0":                              "acks=all with enable.idempotence=true would have told the producer what was stored, and kept its retries in order",
	"unclean.leader.election.enable=true": "unclean.leader.election.enable=false would have left the partition without a leader until a complete replica returned",
	"eligible.leader.replicas.version=0":  "eligible.leader.replicas.version=1 would have passed over the broker that lost data, for a replica that was still complete",
	"enable.idempotence=false":            "enable.idempotence=true would have let the leader recognize a retry, and refuse a batch out of order",
	"enable.auto.commit=true":             "enable.auto.commit=false, with a commit after the work, would have had the next owner process these records",
	"auto.offset.reset=latest":            "auto.offset.reset=earliest would have begun at the start of the log",
	"auto.offset.reset=none":              "auto.offset.reset=earliest would have let the consumer choose a position and go on",
	"KAFKA-17754":                         cureLateRequest,
	"a late produce":                      cureLateRequest,
	"a late offset commit":                cureLateRequest,
	"retention":                           "a higher retention.ms or retention.bytes would have kept the records until they were read",
	"offsets.retention.minutes":           "a higher offsets.retention.minutes would have kept the empty group's offsets",
	"max.poll.interval.ms":                "a higher max.poll.interval.ms or a lower max.poll.records would have let the member commit before it was evicted",
}

// cure says what another setting would have done, given what permits the anomaly. A bug has no cure.
func (s *Story) cure(permittedBy string) string {
	switch {
	case permittedBy == "acks=1":
		return s.cureAcks()
	case strings.HasPrefix(permittedBy, "more crashes than"):
		return s.cureCrashes()
	case permittedBy == "at-least-once delivery" || permittedBy == "auto.offset.reset=earliest":
		return s.cureEviction()
	}
	return cures[permittedBy]
}

// cureAcks asks for more than acks=all where that alone would have waited for nobody, or been overruled.
func (s *Story) cureAcks() string {
	settings := "acks=all"
	switch state, _ := s.stateAt(s.extent.TopicPartition, s.from); {
	case len(state.Replicas) == 1:
		settings += " with more replicas and min.insync.replicas=2"
	case len(state.ISR) == 1 && s.run.Topic(s.extent.Topic).MinISR == 1:
		settings += " with min.insync.replicas=2"
	}
	if s.run.Topic(s.extent.Topic).UncleanElections {
		settings += ", and unclean.leader.election.enable=false,"
	}
	return settings + " would have refused these records, or held the answer until every in-sync replica had them"
}

func (s *Story) cureCrashes() string {
	text := "a higher min.insync.replicas, with the replicas for it, would have put the data on more brokers before it counted as committed"
	if !slices.ContainsFunc(s.run.Faults, func(e *history.Entry) bool { return e.Fault.Verb == fault.Wipe && e.Time <= s.to }) {
		text += "; flush.messages=1 would have kept it through a power loss"
	}
	return text
}

// cureEviction is for a member whose session ran out while it was paused.
func (s *Story) cureEviction() string {
	for _, entry := range s.run.Events {
		e, removed := entry.Event.(event.MemberRemoved)
		if !removed || entry.Time < s.from || entry.Time > s.to || !s.isGroup(e.Group) || !slices.Contains(s.actors, e.ClientID) {
			continue
		}
		if pause := s.faultOn(e.ClientID, entry.Time, "pause"); pause != nil && s.endOf(pause) != forever {
			setting := "session.timeout.ms"
			if s.run.Client(e.ClientID).ConsumerProtocol {
				setting = "group.consumer.session.timeout.ms"
			}
			return fmt.Sprintf("%s and max.poll.interval.ms well above the pause of %s would have kept %s in the group",
				setting, facts.Seconds(s.endOf(pause)-pause.Time), e.ClientID)
		}
	}
	return ""
}
