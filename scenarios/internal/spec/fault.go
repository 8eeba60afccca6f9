package spec

import (
	"reflect"
	"slices"
	"time"

	"github.com/goccy/go-yaml"

	"github.com/brokerlab/brokerlab/internal/cluster"
	"github.com/brokerlab/brokerlab/internal/cluster/loopback"
	"github.com/brokerlab/brokerlab/scenarios/internal/document"
)

const (
	verbPartition  = "partition"
	verbStart      = "start"
	verbRebalance  = "rebalance"
	verbMoveLeader = "move-leader"
	verbEvict      = "evict"
)

// Fault is something that goes wrong, and when.
type Fault struct {
	// At is when it fires, unless it has an On. If it has an Every and no At, it first fires after one period.
	At    time.Duration `yaml:"at"`
	Every time.Duration `yaml:"every" spec:"positive"`
	// On names an event. The fault fires once, After the Nth such event since time 0; by default the first.
	On    string        `yaml:"on"`
	Nth   int           `yaml:"nth" spec:"positive"`
	After time.Duration `yaml:"after"`

	// Verb is a key in a file, and Who is its value. A partition has Sides in place of Who.
	Verb  string     `yaml:"-"`
	Who   []string   `yaml:"-"`
	Sides [][]string `yaml:"-"`

	// From is the far end of the links that the fault acts on, by default everyone else.
	From []string `yaml:"from"`
	// OneWay limits a fault on links to what Who sends.
	OneWay bool          `yaml:"one-way"`
	By     time.Duration `yaml:"by" spec:"positive"`
	// API makes the fault act on single requests of that name: the next Count, or with no Count, all of them.
	API   string `yaml:"api"`
	Count int    `yaml:"count" spec:"positive"`
	// To is the ids of the brokers that a reassign moves its partition to.
	To []int32 `yaml:"to"`

	// For is how long the fault lasts. With none, it lasts until the workload ends.
	For time.Duration `yaml:"for" spec:"positive"`
}

// Action is the fault without its timing.
func Action(f Fault) cluster.Fault {
	return cluster.Fault{
		Verb: f.Verb, Who: f.Who, Sides: f.Sides, From: f.From, OneWay: f.OneWay, By: f.By, API: f.API, Count: f.Count, To: f.To,
	}
}

func verbNames() []string {
	var names []string
	for _, verb := range loopback.Verbs() {
		names = append(names, verb.Name)
	}
	return names
}

// verbOf is the zero Verb if the fault's is not known.
func verbOf(f Fault) cluster.Verb {
	for _, verb := range loopback.Verbs() {
		if verb.Name == f.Verb {
			return verb
		}
	}
	return cluster.Verb{}
}

func decodeFault(n *document.Node, v reflect.Value) error {
	var verbs []*document.Node
	keys := *n
	keys.Children = nil
	for _, entry := range n.Children {
		if slices.Contains(verbNames(), entry.Key) {
			verbs = append(verbs, entry)
		} else {
			keys.Children = append(keys.Children, entry)
		}
	}
	if err := decodeStruct(&keys, "a fault", v); err != nil {
		return err
	}
	switch {
	case len(verbs) == 0:
		return n.Errorf("a fault needs a verb, such as \"kill: broker-1\"")
	case len(verbs) > 1:
		return verbs[1].Errorf("a fault has one verb; put %s in another fault than %s", verbs[1].Key, verbs[0].Key)
	case n.Child("at") == nil && n.Child("every") == nil && n.Child("on") == nil:
		return n.Errorf("a fault needs at, every or on, such as \"at: 5s\"")
	}
	verb, f := verbs[0], v.Addr().Interface().(*Fault)
	f.Verb = verb.Key
	if f.Verb != verbPartition {
		return decode(verb, f.Verb, reflect.ValueOf(&f.Who).Elem())
	}
	return decode(verb, f.Verb, reflect.ValueOf(&f.Sides).Elem())
}

// MarshalYAML writes the fault on one line, with its verb as a key.
func (f Fault) MarshalYAML() ([]byte, error) {
	var entries yaml.MapSlice
	for field, value := range reflect.ValueOf(f).Fields() {
		key := keyOf(field)
		if value.IsZero() && (key != "at" || f.On != "" || f.Every != 0) || field.Name == "Verb" {
			continue
		}
		if key == "-" {
			key = f.Verb
		}
		if value.Type() == reflect.TypeFor[[]string]() && value.Len() == 1 {
			value = value.Index(0)
		}
		entries = append(entries, yaml.MapItem{Key: key, Value: value.Interface()})
	}
	return yaml.MarshalWithOptions(entries, yaml.Flow(true))
}
