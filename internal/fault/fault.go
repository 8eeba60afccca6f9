// Package fault is the lab's vocabulary for things that go wrong. Scenario files, the HTTP API, the command line and
// brokertest all speak it, and so do the engine that injects a fault and the checkers that read of it later.
//
// A [Fault] is what a person writes: a verb, whom it acts on, some keys, and when. In
//
//	{at: 5s, isolate: leader(orders/0), from: brokers, for: 20s}
//
// the verb is isolate, leader(orders/0) and brokers are selectors, and from is a key. Each [Verb] is one row of a
// table, which says what it takes and what it does to a node. [Scope.Parse] checks a fault against the names that a
// cluster has, and returns a [Plan] in which every selector is parsed. Nothing else reads a selector's text.
package fault

import (
	"cmp"
	"fmt"
	"strings"
	"time"
)

// Fault is something that goes wrong, and when. A field with a help tag is a key that only some verbs take. Files,
// JSON and flags all find their keys through the tags.
type Fault struct {
	// At is when it fires, unless it has an On. If it has an Every and no At, it first fires after one period.
	At    time.Duration `yaml:"at"`
	Every time.Duration `yaml:"every" spec:"positive"`
	// On names an event. The fault fires once, After the Nth such event since At; by default the first.
	On    string        `yaml:"on" json:"on"`
	Where Where         `yaml:"where" json:"where"`
	Nth   int           `yaml:"nth" json:"nth" spec:"positive"`
	After time.Duration `yaml:"after" json:"after"`

	// Verb is a key in a file, and Who is its value: selectors, or whatever else the verb's Object is. A partition
	// has Sides in place of Who.
	Verb  string     `yaml:"-" json:"verb"`
	Who   []string   `yaml:"-" json:"who"`
	Sides [][]string `yaml:"-" json:"sides"`

	From      []string      `yaml:"from" json:"from" help:"~WHO~ is at the far end of the links (default: everyone else)"`
	OneWay    bool          `yaml:"one-way" json:"one_way" help:"act only on what WHO sends"`
	By        time.Duration `yaml:"by" json:"by" spec:"positive" example:"500ms" help:"the ~DURATION~ of a delay, a throttle, a slow disk or a clock's jump"`
	API       string        `yaml:"api" json:"api" example:"Produce" help:"act on the requests of this ~NAME~, such as Produce"`
	Code      string        `yaml:"code" json:"code" example:"NOT_ENOUGH_REPLICAS" help:"answer with the error of this ~NAME~, such as NOT_ENOUGH_REPLICAS"`
	Count     int           `yaml:"count" json:"count" spec:"positive" help:"act on the next ~N~ such requests (default: all)"`
	To        []int32       `yaml:"to" json:"to" example:"[2, 3, 4]" help:"the ~IDS~ of the brokers that a partition or its leadership moves to"`
	Member    string        `yaml:"member" json:"member" help:"the member, client or instance ~ID~ to evict (default: any member)"`
	Before    *int64        `yaml:"before" json:"before" help:"delete the records below this ~OFFSET~ (default: all that are committed)"`
	Share     Share         `yaml:"share" json:"share" spec:"positive" example:"5%" help:"lose this ~SHARE~ of the packets, such as 5%"`
	Down      time.Duration `yaml:"down" json:"down" help:"keep each node of a roll down for this ~DURATION~"`
	With      string        `yaml:"with" json:"with" help:"end each node of a roll with this ~VERB~: stop or kill (default: stop)"`
	Batch     int           `yaml:"batch" json:"batch" spec:"positive" help:"roll ~N~ nodes at a time (default: 1)"`
	Operation string        `yaml:"operation" json:"operation" help:"revoke only the ~OPERATION~, such as write (default: all)"`
	Resource  string        `yaml:"resource" json:"resource" help:"revoke only on the ~RESOURCE~, such as topic:orders (default: every topic, group and transactional id)"`

	// For is how long the fault lasts. With none, it lasts until the workload ends, or until it is undone.
	For time.Duration `yaml:"for" json:"for" spec:"positive"`
}

// String says the fault in plain words, without its timing.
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
	case f.Operation != "" || f.Resource != "":
		who = fmt.Sprintf("%s on %s from %s", cmp.Or(f.Operation, "all"), cmp.Or(f.Resource, "everything"), who)
	case f.Member != "":
		who = f.Member + " from " + who
	}
	text := f.Verb + " " + who
	if len(f.From) > 0 {
		text += " from " + strings.Join(f.From, ", ")
	}
	if len(f.To) > 0 {
		text += fmt.Sprintf(" to %v", f.To)
	}
	if f.Before != nil {
		text += fmt.Sprint(" before offset ", *f.Before)
	}
	if f.By != 0 {
		text += " by " + f.By.String()
	}
	if f.Code != "" {
		text += " with " + f.Code
	}
	if f.Share != 0 {
		text += " of " + f.Share.String()
	}
	if f.Batch > 1 {
		text += fmt.Sprintf(", %d at a time", f.Batch)
	}
	if f.With != "" {
		text += ", with " + f.With
	}
	if f.Down != 0 {
		text += ", down for " + f.Down.String()
	}
	if f.OneWay {
		text += ", one way"
	}
	return text
}

// IsOnRequests reports whether the fault acts on single requests, and not on whole links or nodes.
func (f Fault) IsOnRequests() bool { return f.API != "" || f.Verb == Throttle }

// Error is what is wrong with a fault.
type Error struct {
	// Key is the key in a scenario that holds the mistake: the verb, or one such as "from".
	Key string
	Err error
}

func (e *Error) Error() string { return e.Err.Error() }
func (e *Error) Unwrap() error { return e.Err }

func errorf(key, format string, args ...any) error { return &Error{key, fmt.Errorf(format, args...)} }
