package cluster

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/brokerlab/brokerlab/internal/event"
)

// Limits on a fault's "by", which keep every sum of times far from overflow.
const (
	maxDelay     = 24 * time.Hour
	maxClockJump = 10 * 365 * 24 * time.Hour
)

// Scope is what the faults of a run can refer to.
type Scope struct {
	Spec Spec
	// Topics holds the number of partitions of each topic. If it is nil, any partition or group may come to exist.
	Topics map[string]int
	// Started names the nodes that start faults add.
	Started []string
	// NoNetwork means that the target cannot act on links.
	NoNetwork bool
}

// FaultError is what is wrong with a fault.
type FaultError struct {
	// Key is the key in a scenario that holds the mistake: the verb, or one such as "from".
	Key string
	Err error
}

func (e *FaultError) Error() string { return e.Err.Error() }
func (e *FaultError) Unwrap() error { return e.Err }

func faultErrorf(key, format string, args ...any) error {
	return &FaultError{key, fmt.Errorf(format, args...)}
}

// plan is a fault that has been checked and parsed.
type plan struct {
	verb      Verb
	who, from []selector
	sides     [][]selector
	apiKey    int16
	// models are the clients that a rebalance adds one more of.
	models []ClientGroup
	// partition is the one that a reassign moves.
	partition event.TopicPartition
}

// Check returns a *FaultError if a fault could never be injected.
func (s Scope) Check(f Fault) error {
	_, err := s.plan(f)
	return err
}

func (s Scope) plan(f Fault) (plan, error) {
	verb, err := LookupVerb(f.Verb)
	if err != nil {
		return plan{}, &FaultError{f.Verb, err}
	}
	if verb.OnLinks && s.NoNetwork {
		return plan{}, faultErrorf(f.Verb, "this target cannot inject %s, since it does not control the network", f.Verb)
	}
	if err := verb.CheckKeys(f); err != nil {
		return plan{}, err
	}
	p := plan{verb: verb}
	switch f.Verb {
	case verbPartition:
		p.sides, err = s.parseSides(f)
	case verbRebalance:
		p.models, err = s.parseModels(f)
	case verbReassign:
		p.partition, err = s.ParsePartition(f.Verb, f.Who)
	case verbElect:
		err = checkElection(f)
	default:
		p.who, err = s.parseWho(verb, f)
	}
	if err != nil {
		return plan{}, &FaultError{f.Verb, err}
	}
	if p.from, err = s.parseSelectors(f.From, false); err != nil {
		return plan{}, &FaultError{keyFrom, err}
	}
	if err := s.CheckDestination(f.To); err != nil {
		return plan{}, &FaultError{keyTo, err}
	}
	if f.API != "" {
		if p.apiKey, err = apiKey(f.API); err != nil {
			return plan{}, &FaultError{keyAPI, err}
		}
	}
	return p, nil
}

// CheckKeys returns a *FaultError unless a fault has the keys that the verb needs, no others, and values in range.
func (verb Verb) CheckKeys(f Fault) error {
	keys := f.keys()
	for _, key := range keys {
		if !slices.Contains(verb.Takes, key) {
			return faultErrorf(key, "%s does not take %q", f.Verb, key)
		}
	}
	for _, key := range verb.Needs {
		if !slices.Contains(keys, key) {
			example := map[string]string{keyBy: "500ms", keyAPI: "Produce", keyTo: "[2, 3, 4]"}[key]
			return faultErrorf(f.Verb, "%s needs %q, such as \"%s: %s\"", f.Verb, key, key, example)
		}
	}
	switch {
	case f.Count < 0:
		return faultErrorf(keyCount, "count must be more than 0")
	case f.Count > 0 && f.API == "":
		return faultErrorf(keyCount, "count needs \"api\", to say which requests to count")
	case f.Verb == verbClockJump && f.By.Abs() > maxClockJump:
		return faultErrorf(keyBy, "a clock can jump by at most 10 years")
	case f.Verb != verbClockJump && (f.By < 0 || f.By > maxDelay):
		return faultErrorf(keyBy, "by must be more than 0 and at most 24h, not %s", f.By)
	}
	return nil
}

func (s Scope) parseSelectors(texts []string, starting bool) ([]selector, error) {
	selectors := make([]selector, len(texts))
	for i, text := range texts {
		var err error
		if selectors[i], err = s.parseSelector(text, starting); err != nil {
			return nil, err
		}
	}
	return selectors, nil
}

func (s Scope) parseWho(verb Verb, f Fault) ([]selector, error) {
	if len(f.Who) == 0 || len(f.Sides) > 0 {
		return nil, fmt.Errorf("%s takes a node, such as broker-1, or a list of them", f.Verb)
	}
	who, err := s.parseSelectors(f.Who, f.Verb == verbStart)
	for i, one := range who {
		isController := one.group == controllerGroup || one.word == allControllers || one.word == activeController
		switch {
		case !verb.OnLinks && s.Spec.meansOutsiders(one):
			return nil, refuseOnOutsiders(f.Verb, f.Who[i])
		case verb.onDisk && one.isClient():
			return nil, fmt.Errorf("%s cannot act on %s: a client has no disk", f.Verb, f.Who[i])
		case f.Verb == verbCorrupt && isController && s.Spec.Controllers > 0:
			return nil, fmt.Errorf("%s cannot act on %s: a separate controller holds no partition", f.Verb, f.Who[i])
		}
	}
	return who, err
}

func (s Scope) parseSides(f Fault) ([][]selector, error) {
	if len(f.Sides) < 2 || len(f.Who) > 0 || slices.ContainsFunc(f.Sides, func(side []string) bool { return len(side) == 0 }) {
		return nil, errors.New("partition takes two or more sides, such as [[broker-1], [broker-2, broker-3]]")
	}
	sides := make([][]selector, len(f.Sides))
	for i, side := range f.Sides {
		var err error
		if sides[i], err = s.parseSelectors(side, false); err != nil {
			return nil, err
		}
	}
	return sides, nil
}
