package loopback

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/brokerlab/brokerlab/internal/cluster"
	"github.com/brokerlab/brokerlab/internal/suggest"
)

// The verbs that a running cluster carries out through Kafka's protocol, as an administrator or a consumer would.
const (
	verbMoveLeader = "move-leader"
	verbEvict      = "evict"
	verbRebalance  = "rebalance"
	verbReassign   = "reassign"
	verbElect      = "elect"
)

// errandTakes holds what each of them takes as its Who.
var errandTakes = map[string]string{
	verbMoveLeader: "one partition, such as orders/0",
	verbReassign:   "one partition, such as orders/0",
	verbEvict:      "the name of one consumer group",
	verbRebalance:  "the name of one consumer group",
	verbElect:      "preferred or unclean",
}

const (
	keyTo     = "to"
	keyMember = "member"
	keyFor    = "for"
)

// Verbs lists what Inject can do: every verb of a scenario, and two more.
func Verbs() []cluster.Verb {
	return append(cluster.Verbs(),
		cluster.Verb{Name: verbMoveLeader, Takes: []string{keyTo}, Permanent: true},
		cluster.Verb{Name: verbEvict, Takes: []string{keyMember}, Permanent: true},
	)
}

func lookupVerb(name string) (cluster.Verb, error) {
	var names []string
	for _, verb := range Verbs() {
		if verb.Name == name {
			return verb, nil
		}
		names = append(names, verb.Name)
	}
	return cluster.Verb{}, malformed(name, "unknown verb %.60q%s", name, suggest.Hint(name, names))
}

func malformed(key, format string, args ...any) error {
	return &cluster.FaultError{Key: key, Err: fmt.Errorf(format, args...)}
}

// Check returns a *cluster.FaultError if a request's verb or keys are wrong. Only Inject can judge the names in it.
func Check(r Request) error {
	verb, err := lookupVerb(r.Verb)
	if err != nil {
		return err
	}
	switch {
	case r.For < 0:
		return malformed(keyFor, "for must be more than 0, not %s", r.For)
	case r.For > 0 && verb.Permanent:
		return malformed(keyFor, "%s is never undone, so it does not take %q", r.Verb, keyFor)
	case r.Member != "" && !slices.Contains(verb.Takes, keyMember):
		return malformed(keyMember, "%s does not take %q", r.Verb, keyMember)
	case isErrand(r.Verb) && (len(r.Who) != 1 || r.Who[0] == "" || len(r.Sides) > 0):
		return malformed(r.Verb, "%s takes %s", r.Verb, errandTakes[r.Verb])
	case r.Verb == verbMoveLeader && len(r.To) > 1:
		return malformed(keyTo, "%s takes one broker as %q, not %d", r.Verb, keyTo, len(r.To))
	}
	return verb.CheckKeys(r.fault())
}

func isErrand(verb string) bool { return errandTakes[verb] != "" }

// errand is what came of a verb that goes through Kafka's protocol.
type errand struct {
	text  string
	nodes []string
	// undo is nil for a permanent verb. It does not block.
	undo func()
}

// runErrand carries out a request that has passed Check. It blocks, so it must not be called in the director's turns.
func (c *Cluster) runErrand(ctx context.Context, r Request) (done errand, err error) {
	lab := c.newCaller(labClientID)
	defer lab.close()
	switch r.Verb {
	case verbMoveLeader:
		done, err = lab.moveLeader(ctx, r)
	case verbReassign:
		done, err = lab.reassign(ctx, r)
	case verbElect:
		done, err = lab.elect(ctx, r)
	case verbEvict:
		done, err = lab.evict(ctx, r.Who[0], r.Member)
	case verbRebalance:
		done, err = lab.addGuest(ctx, r.Who[0])
	}
	if _, isMalformed := errors.AsType[*cluster.FaultError](err); err != nil && !isMalformed {
		err = fmt.Errorf("%.300s: %w", r.fault(), err)
	}
	return done, err
}
