package fault

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/twmb/franz-go/pkg/kerr"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/brokerlab/brokerlab/internal/event"
	"github.com/brokerlab/brokerlab/internal/suggest"
)

// Plan is a fault that has been checked and parsed.
type Plan struct {
	Fault Fault
	Verb  Verb
	// Who is empty unless the verb's object is nodes.
	Who, From []Selector
	Sides     [][]Selector
	// WhereNode holds Fault.Where.Node, if that is given.
	WhereNode []Selector
	// Partition is the object of the verbs that take one.
	Partition event.TopicPartition
	// APIKey is that of Fault.API, WhereAPIKey that of Fault.Where.API, and ErrorCode that of Fault.Code.
	APIKey, WhereAPIKey, ErrorCode int16
}

// Parse returns an *Error if a fault could never be injected.
func (s Scope) Parse(f Fault) (p Plan, err error) {
	if err := f.Check(); err != nil {
		return p, err
	}
	p = Plan{Fault: f, Verb: VerbOf(f.Verb)}
	if err := s.parseObject(&p); err != nil {
		return p, &Error{f.Verb, err}
	}
	if p.From, err = s.parseSelectors(f.From, false); err != nil {
		return p, &Error{"from", err}
	}
	if err := s.checkDestination(f.To); err != nil {
		return p, &Error{"to", err}
	}
	if err := s.parseWhere(&p); err != nil {
		return p, &Error{"where", err}
	}
	if f.API != "" {
		if p.APIKey, err = APIKey(f.API); err != nil {
			return p, &Error{"api", err}
		}
	}
	if f.Code != "" {
		if p.ErrorCode, err = ErrorCode(f.Code); err != nil {
			return p, &Error{"code", err}
		}
	}
	return p, nil
}

func (s Scope) parseObject(p *Plan) (err error) {
	f := p.Fault
	switch p.Verb.Object {
	case OnNodes:
		if p.Who, err = s.parseSelectors(f.Who, f.Verb == Start); err != nil {
			return err
		}
		for _, one := range p.Who {
			err = cmp.Or(err, s.checkFit(p.Verb, one))
		}
	case OnSides:
		p.Sides = make([][]Selector, len(f.Sides))
		for i := 0; i < len(f.Sides) && err == nil; i++ {
			p.Sides[i], err = s.parseSelectors(f.Sides[i], false)
		}
	case OnPartition:
		p.Partition, err = s.parsePartition(f.Verb, f.Who[0], "%s")
	case OnUsers:
		for _, user := range f.Who {
			err = cmp.Or(err, s.CheckUser(user))
		}
	case OnGroups:
		for _, group := range f.Who {
			err = cmp.Or(err, s.checkGroup(group))
		}
	}
	return err
}

func (s Scope) parseSelectors(texts []string, starting bool) (selectors []Selector, err error) {
	for _, text := range texts {
		one, err := s.parseSelector(text, starting)
		if err != nil {
			return nil, err
		}
		selectors = append(selectors, one)
	}
	return selectors, nil
}

// checkFit refuses a verb on nodes that lack what it acts on.
func (s Scope) checkFit(verb Verb, one Selector) error {
	switch {
	case verb.Control != Links && s.ExternalClients && (one.Kind == Clients || one.Kind == ExternalClient):
		return fmt.Errorf("%s cannot act on %.80s: clients are your own programs, whose processes, disks and clocks the cluster "+
			"does not run; isolate, partition, delay, packet-loss, drop-response, error and throttle act on their connections", verb.Name, one)
	case verb.Control&(Files|Disks) != 0 && one.MeansClients():
		return fmt.Errorf("%s cannot act on %s: a client has no disk", verb.Name, one)
	case verb.Name == Corrupt && one.MeansControllers() && s.SeparateControllers:
		return fmt.Errorf("%s cannot act on %s: a separate controller holds no partition", verb.Name, one)
	}
	return nil
}

// Selectors lists all that the fault has.
func (p Plan) Selectors() []Selector { return slices.Concat(p.Who, p.From, slices.Concat(p.Sides...)) }

// Rewrite returns the fault with others in the place of each of its selectors.
func (p Plan) Rewrite(replace func(Selector) []Selector) Fault {
	texts := func(selectors []Selector) (replaced []string) {
		for _, one := range selectors {
			for _, other := range replace(one) {
				replaced = append(replaced, other.String())
			}
		}
		return replaced
	}
	f := p.Fault
	if f.From, f.Sides = texts(p.From), nil; p.Verb.Object == OnNodes {
		f.Who = texts(p.Who)
	}
	if nodes := texts(p.WhereNode); len(nodes) > 0 {
		f.Where.Node = nodes[0]
	}
	for _, side := range p.Sides {
		f.Sides = append(f.Sides, texts(side))
	}
	return f
}

// APIKey returns the key of one of Kafka's requests. It ignores case, since clients differ on Id and ID.
func APIKey(name string) (int16, error) {
	var names []string
	for key := range int16(kmsg.MaxKey + 1) {
		if kmsg.RequestForKey(key) == nil {
			continue
		}
		if strings.EqualFold(kmsg.NameForKey(key), name) {
			return key, nil
		}
		names = append(names, kmsg.NameForKey(key))
	}
	hint := cmp.Or(suggest.Hint(name, names), "; name one of Kafka's requests, such as Produce or Fetch")
	return 0, fmt.Errorf("unknown api %.60q%s", name, hint)
}

// renamedErrors are those that Kafka calls otherwise than it once did, and than package kerr does.
var renamedErrors = map[string]*kerr.Error{"NOT_LEADER_OR_FOLLOWER": kerr.NotLeaderForPartition}

// ErrorCode returns the code of one of Kafka's errors.
func ErrorCode(name string) (int16, error) {
	name = strings.ToUpper(strings.TrimSpace(name))
	if renamed := renamedErrors[name]; renamed != nil {
		return renamed.Code, nil
	}
	names := slices.Collect(maps.Keys(renamedErrors))
	for code := int16(-1); code <= math.MaxUint8; code++ {
		if known := kerr.TypedErrorForCode(code); known != nil && known.Code == code {
			if known.Message == name {
				return code, nil
			}
			names = append(names, known.Message)
		}
	}
	return 0, fmt.Errorf("unknown error %.60q%s", name, cmp.Or(suggest.Hint(name, names), "; name one of Kafka's, such as NOT_ENOUGH_REPLICAS"))
}
