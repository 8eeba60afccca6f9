// Package permit decides whether Kafka itself allows one instance of an anomaly, given what happened in the run.
//
// Kafka loses, repeats and reorders records by design, under certain settings and faults. A [Permit] is one such way,
// and is declared beside the rule that grants it. A setting alone permits nothing: each rule also needs the cause to
// have happened, to this partition and to this record. What no rule grants is a bug.
//
// Most rules come down to one question, which [Partition.Loss] answers: a leader told a client that its log reached an
// offset, so may Kafka have taken that back? If it may, that explains the lost write, and also the second record at its
// offset, the consumer that went back and the commit that vanished. How exactly the question can be answered depends
// on what the history shows of the cluster, which is the partition's [Evidence].
package permit

import (
	"fmt"
	"slices"

	"github.com/brokerlab/brokerlab/internal/event"
)

// Permit is one way in which Kafka allows anomalies.
type Permit struct {
	// Name is the permitted_by of results. Released names never change.
	Name string
	// Source is how Kafka is known to do this: a KIP, a ticket, one of its classes, "run: " and a built-in scenario
	// that has shown it on Apache Kafka, or else "reasoning".
	Source string
	// cure is nil if no setting prevents it.
	cure func(Case) Cure
}

// Reasoning is the Source of a permit that nothing of Kafka's has confirmed.
const Reasoning = "reasoning"

var declared []*Permit

func declare(name, source string, cure func(Case) Cure) *Permit {
	declared = append(declared, &Permit{name, source, cure})
	return declared[len(declared)-1]
}

// All lists every permit.
func All() []*Permit { return slices.Clone(declared) }

// Grant is a permit as it applies to one instance. The zero Grant means that Kafka does not allow the instance, so
// cmp.Or picks the first that is granted.
type Grant struct {
	Permit *Permit
	// Because tells this instance's cause, as a clause.
	Because string
	// Where is the partition in which the cause lay. It has no topic if the cause lay in a client or a group.
	Where event.TopicPartition
	// Doubt says in a sentence why the history cannot show whether a permit applies. It overrides any Permit, which
	// is then the one in question.
	Doubt string
}

// Granted reports whether Kafka allows the instance.
func (g Grant) Granted() bool { return g.Permit != nil }

// By is the permit's name, or empty.
func (g Grant) By() string {
	if g.Permit == nil {
		return ""
	}
	return g.Permit.Name
}

func grant(by *Permit, format string, args ...any) Grant {
	return Grant{Permit: by, Because: fmt.Sprintf(format, args...)}
}

func (p *Partition) grant(by *Permit, format string, args ...any) Grant {
	return Grant{Permit: by, Because: fmt.Sprintf(format, args...), Where: p.name}
}

// after puts words in front of the cause, if there is one.
func (g Grant) after(format string, args ...any) Grant {
	if g.Granted() {
		g.Because = fmt.Sprintf(format, args...) + g.Because
	}
	return g
}

// doubtUnless holds a grant in doubt unless the history shows something that it needs.
func (p *Partition) doubtUnless(shown bool, g Grant, needed string) Grant {
	if !shown {
		g.Doubt = fmt.Sprintf("Kafka permits what clients saw in %s only if %s, which the history cannot show.", p.name.Name(), needed)
	}
	return g
}
