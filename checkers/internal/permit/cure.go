package permit

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"time"

	"github.com/brokerlab/brokerlab/checkers/history"
	"github.com/brokerlab/brokerlab/checkers/internal/facts"
	"github.com/brokerlab/brokerlab/internal/event"
	"github.com/brokerlab/brokerlab/internal/fault"
	"github.com/brokerlab/brokerlab/internal/placement"
	"github.com/brokerlab/brokerlab/internal/settings"
)

// Cure is what other settings would have done.
type Cure struct {
	// Text is empty if no setting is the cure.
	Text string
	// Settings, taken together, apply it. They are empty where that takes more than settings, such as another replica.
	Settings []Setting
}

// Setting is a value for one of Kafka's settings.
type Setting struct {
	Scope Scope
	// Topic is given with the scope of that name.
	Topic       string
	Name, Value string
}

// String is NAME=VALUE, and whose it is.
func (s Setting) String() string {
	owner := map[Scope]string{ClusterScope: "the brokers", TopicScope: s.Topic, ProducerScope: "producers", ConsumerScope: "consumers"}[s.Scope]
	return fmt.Sprintf("%s=%s on %s", s.Name, s.Value, owner)
}

// Scope is whose setting it is.
type Scope string

// The scopes.
const (
	ClusterScope  Scope = "cluster"
	TopicScope    Scope = "topic"
	ProducerScope Scope = "producer"
	ConsumerScope Scope = "consumer"
)

func cluster(name, value string) Setting  { return Setting{ClusterScope, "", name, value} }
func topic(name, value string) Setting    { return Setting{TopicScope, "", name, value} }
func producer(name, value string) Setting { return Setting{ProducerScope, "", name, value} }
func consumer(name, value string) Setting { return Setting{ConsumerScope, "", name, value} }

// Case is the instance that a cure is wanted for.
type Case struct {
	// Partition is where it showed. From and To bound its causes.
	Partition *Partition
	From, To  time.Duration
	// Group is nil if it concerns none. Actors names the nodes and clients that took part.
	Group  *facts.Group
	Actors []string

	// cause is where the grant found that.
	cause *Partition
}

// Cure is that of the permit, fitted to a case. A bug has none.
func (g Grant) Cure(c Case) Cure {
	if !g.Granted() || g.Permit.cure == nil {
		return Cure{}
	}
	c.cause = c.Partition.rules.For(cmp.Or(g.Where, c.Partition.name))
	cure := g.Permit.cure(c)
	for i, s := range cure.Settings {
		if s.Scope == TopicScope {
			cure.Settings[i] = s.of(c.cause.name.Topic)
		}
	}
	return cure
}

// of gives a topic's setting its topic. An internal topic takes its settings from the cluster.
func (s Setting) of(topic string) Setting {
	switch d, _ := settings.Topic.Lookup(s.Name); {
	case topic == placement.TransactionsTopic && s.Name == "min.insync.replicas":
		return cluster("transaction.state.log.min.isr", s.Value)
	case topic == placement.TransactionsTopic || topic == placement.OffsetsTopic:
		return cluster(d.Synonyms[0], s.Value)
	}
	s.Topic = topic
	return s
}

// cureBy is a cure that is the same in every case.
func cureBy(text string, settings ...Setting) func(Case) Cure {
	return func(Case) Cure { return Cure{text, slices.Clone(settings)} }
}

// cureAcks asks for more than acks=all where that alone would have waited for nobody, or been overruled.
func cureAcks(c Case) Cure {
	p, cure := c.Partition, Cure{"acks=all", []Setting{producer("acks", "all")}}
	state, _ := p.Changes.At(c.From)
	if len(state.Replicas) == 1 {
		cure.Text += " with more replicas and min.insync.replicas=2"
	} else if len(state.ISR) == 1 && p.topic.MinISR == 1 {
		cure = Cure{cure.Text + " with min.insync.replicas=2", append(cure.Settings, topic("min.insync.replicas", "2"))}
	}
	if p.topic.UncleanElections {
		cure = Cure{cure.Text + ", and unclean.leader.election.enable=false,", append(cure.Settings, topic("unclean.leader.election.enable", "false"))}
	}
	if len(state.Replicas) == 1 {
		cure.Settings = nil
	}
	cure.Text += " would have refused these records, or held the answer until every in-sync replica had them"
	return cure
}

// cureCrashes asks for more in-sync replicas only if one of those would have been spared.
func cureCrashes(c Case) Cure {
	account, t := c.cause.rules.account, c.cause.topic
	state, _ := c.cause.Changes.At(c.From)
	crashed, wiped := 0, false
	for _, id := range state.Replicas {
		if account.Broker(id).Crashes.Any(c.From, c.To) {
			crashed++
		}
		wiped = wiped || account.Broker(id).Wipes.Any(0, c.To)
	}
	switch enough := max(crashed, t.MinISR) + 1; {
	case enough <= len(state.Replicas):
		return Cure{
			fmt.Sprintf("min.insync.replicas=%d would have put the data on a broker that did not crash, before it counted as committed", enough),
			[]Setting{topic("min.insync.replicas", strconv.Itoa(enough))},
		}
	case !wiped && !t.SyncsEveryWrite:
		return Cure{"every replica crashed, so only flush.messages=1 would have kept the data: it syncs before it answers", []Setting{topic("flush.messages", "1")}}
	}
	return Cure{Text: "every replica crashed, so only more replicas, with a min.insync.replicas above the number that crash together, would have kept the data"}
}

// cureEviction is for a member whose session ran out while it was paused. It asks for twice the pause.
func cureEviction(c Case) Cure {
	run := c.cause.rules.run
	for _, entry := range run.Account.Events {
		e, removed := entry.Event.(event.MemberRemoved)
		if !removed || entry.Time < c.From || entry.Time > c.To || c.Group == nil || c.Group.Name != e.Group || !slices.Contains(c.Actors, e.ClientID) {
			continue
		}
		pause := run.Account.FaultOn(e.ClientID, fault.Pause, entry.Time)
		if pause == nil || !pause.Undone {
			continue
		}
		member, length := run.Client(e.ClientID), pause.Until-pause.From
		session := inUnits(max(2*length, member.SessionTimeout), time.Millisecond)
		raised := []Setting{consumer("session.timeout.ms", session)}
		if member.ConsumerProtocol {
			raised = []Setting{cluster("group.consumer.session.timeout.ms", session), cluster("group.consumer.max.session.timeout.ms", session)}
		}
		return Cure{
			fmt.Sprintf("%s and max.poll.interval.ms well above the pause of %s would have kept %s in the group", raised[0].Name, history.Seconds(length), e.ClientID),
			append(raised, consumer("max.poll.interval.ms", inUnits(max(2*length, member.MaxPollInterval), time.Millisecond))),
		}
	}
	return Cure{}
}

// tenfold is how far a limit is raised where the run does not show how much would do.
const tenfold = 10

func cureOffsetsRetention(c Case) Cure {
	return Cure{
		"a higher offsets.retention.minutes would have kept the empty group's offsets",
		[]Setting{cluster("offsets.retention.minutes", inUnits(tenfold*c.cause.rules.run.OffsetsRetention(), time.Minute))},
	}
}

func curePollInterval(c Case) Cure {
	cure := Cure{Text: "a higher max.poll.interval.ms or a lower max.poll.records would have let the member commit before it was evicted"}
	for _, m := range cmp.Or(c.Group, &facts.Group{}).Members {
		if m.Overrun != nil {
			cure.Settings = []Setting{consumer("max.poll.interval.ms", inUnits(tenfold*m.Settings.MaxPollInterval, time.Millisecond))}
		}
	}
	return cure
}

// inUnits writes a time as the value of a setting of type int.
func inUnits(d, unit time.Duration) string { return fmt.Sprint(min(int64(d/unit), math.MaxInt32)) }
