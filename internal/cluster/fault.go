package cluster

import (
	"fmt"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/brokerlab/brokerlab/internal/suggest"
)

// Fault is a verb and what it acts on. Who, From and Sides hold selectors, such as broker-2 or leader(orders/0).
type Fault struct {
	Verb string
	// Who holds the names of consumer groups in a rebalance, the partition in a reassign, and the kind in an elect.
	Who []string
	// Sides takes the place of Who in a partition.
	Sides [][]string
	// From is the far end of the links that a fault acts on. By default it is everyone else.
	From []string
	// OneWay limits a fault on links to what Who sends.
	OneWay bool
	By     time.Duration
	// API makes a fault act on the single requests of that name: the next Count, or with no Count, all of them.
	API   string
	Count int
	// To is the brokers that a reassign moves its partition to.
	To []int32
}

// The keys that go with a verb, as a scenario spells them.
const (
	keyFrom   = "from"
	keyOneWay = "one-way"
	keyBy     = "by"
	keyAPI    = "api"
	keyCount  = "count"
	keyTo     = "to"
)

// keys lists the keys that the fault has.
func (f Fault) keys() []string {
	var keys []string
	for _, key := range []struct {
		name  string
		given bool
	}{
		{keyFrom, len(f.From) > 0}, {keyOneWay, f.OneWay}, {keyBy, f.By != 0}, {keyAPI, f.API != ""}, {keyCount, f.Count != 0},
		{keyTo, len(f.To) > 0},
	} {
		if key.given {
			keys = append(keys, key.name)
		}
	}
	return keys
}

// String says the fault in plain words.
func (f Fault) String() string {
	who := strings.Join(f.Who, ", ")
	switch {
	case len(f.Sides) > 0:
		sides := make([]string, len(f.Sides))
		for i, side := range f.Sides {
			sides[i] = strings.Join(side, ", ")
		}
		who = strings.Join(sides, " | ")
	case f.API != "" && f.Count == 1:
		who = fmt.Sprintf("the next %s request of %s", f.API, who)
	case f.API != "" && f.Count > 1:
		who = fmt.Sprintf("the next %d %s requests of %s", f.Count, f.API, who)
	case f.API != "":
		who = fmt.Sprintf("every %s request of %s", f.API, who)
	}
	text := f.Verb + " " + who
	if len(f.From) > 0 {
		text += " from " + strings.Join(f.From, ", ")
	}
	if len(f.To) > 0 {
		text += fmt.Sprintf(" to %v", f.To)
	}
	if f.By != 0 {
		text += " by " + f.By.String()
	}
	if f.OneWay {
		text += ", one way"
	}
	return text
}

// Verb is a kind of fault.
type Verb struct {
	Name string
	// Takes lists the keys that may go with the verb, and Needs those among them that must.
	Takes, Needs []string
	// Permanent means that the fault is never undone.
	Permanent bool
	// OnLinks means that the fault needs a host.Network.
	OnLinks bool

	onDisk bool
	inject func(*Cluster, *firing) error
}

const (
	verbStart     = "start"
	verbPartition = "partition"
	verbRebalance = "rebalance"
	verbReassign  = "reassign"
	verbElect     = "elect"
	verbCorrupt   = "corrupt"
	verbClockJump = "clock-jump"
)

// Verbs lists every verb.
func Verbs() []Verb {
	by := []string{keyBy}
	return []Verb{
		{Name: "kill", inject: takeDown((*node).kill)},
		{Name: "stop", inject: takeDown((*node).stop)},
		{Name: "power-loss", inject: takeDown((*node).losePower)},
		{Name: "wipe", onDisk: true, inject: (*Cluster).wipe},
		{Name: "pause", inject: (*Cluster).pause},
		{Name: verbStart, Permanent: true, inject: (*Cluster).start},
		{Name: "isolate", Takes: []string{keyFrom, keyOneWay}, OnLinks: true, inject: (*Cluster).isolate},
		{Name: verbPartition, OnLinks: true, inject: (*Cluster).partition},
		{
			Name: "delay", Takes: []string{keyBy, keyFrom, keyOneWay, keyAPI, keyCount}, Needs: by,
			OnLinks: true, inject: (*Cluster).delay,
		},
		{
			Name: "drop-response", Takes: []string{keyAPI, keyCount, keyFrom, keyOneWay}, Needs: []string{keyAPI},
			OnLinks: true, inject: (*Cluster).dropResponse,
		},
		{Name: "disk-full", onDisk: true, inject: (*Cluster).fillDisk},
		{Name: "disk-slow", Takes: by, Needs: by, onDisk: true, inject: (*Cluster).slowDisk},
		{Name: verbCorrupt, Permanent: true, onDisk: true, inject: (*Cluster).corrupt},
		{Name: verbClockJump, Takes: by, Needs: by, inject: (*Cluster).jumpClock},
		{Name: verbReassign, Takes: []string{keyTo}, Needs: []string{keyTo}, Permanent: true, inject: (*Cluster).reassign},
		{Name: verbElect, Permanent: true, inject: (*Cluster).elect},
		{Name: verbRebalance, inject: (*Cluster).rebalance},
	}
}

// LookupVerb returns the verb of that name, or an error with the likely fix.
func LookupVerb(name string) (Verb, error) {
	var names []string
	for _, verb := range Verbs() {
		if verb.Name == name {
			return verb, nil
		}
		names = append(names, verb.Name)
	}
	return Verb{}, fmt.Errorf("unknown verb %.60q%s", name, suggest.Hint(name, names))
}

// apiKey returns the key of one of Kafka's requests. It ignores case, since clients differ on Id and ID.
func apiKey(name string) (int16, error) {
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
	hint := suggest.Hint(name, names)
	if hint == "" {
		hint = "; name one of Kafka's requests, such as Produce or Fetch"
	}
	return 0, fmt.Errorf("unknown api %.60q%s", name, hint)
}
