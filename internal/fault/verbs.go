package fault

import (
	"slices"
	"strings"
	"time"

	"github.com/brokerlab/brokerlab/internal/suggest"
)

// The names of the verbs.
const (
	Kill          = "kill"
	Stop          = "stop"
	PowerLoss     = "power-loss"
	Wipe          = "wipe"
	Pause         = "pause"
	Start         = "start"
	Isolate       = "isolate"
	Partition     = "partition"
	Delay         = "delay"
	DropResponse  = "drop-response"
	DiskFull      = "disk-full"
	DiskSlow      = "disk-slow"
	Corrupt       = "corrupt"
	ClockJump     = "clock-jump"
	Reassign      = "reassign"
	Elect         = "elect"
	Rebalance     = "rebalance"
	MoveLeader    = "move-leader"
	Evict         = "evict"
	DeleteRecords = "delete-records"
	Roll          = "roll"
	PacketLoss    = "packet-loss"
	Refuse        = "error"
	Throttle      = "throttle"
	Revoke        = "revoke"
)

// Object is what follows a verb, as a command's usage shows it.
type Object string

// The objects.
const (
	OnNodes     Object = "WHO"
	OnSides     Object = "SIDE SIDE..."
	OnPartition Object = "TOPIC/PARTITION"
	OnGroups    Object = "GROUP"
	OnUsers     Object = "USER"
	OnElection  Object = "preferred|unclean"
)

// The objects of elect.
const (
	PreferredElection = "preferred"
	UncleanElection   = "unclean"
)

// Control is a set of things that a target can act on.
type Control uint

// The controls.
const (
	// Processes can be started, signalled and killed.
	Processes Control = 1 << iota
	// Power can be cut, which takes the page cache with it.
	Power
	// Files can be removed and damaged.
	Files
	// Disks can be made full or slow.
	Disks
	Clocks
	Links
	// Admin is Kafka's own protocol, as an administrator uses it.
	Admin
	AllControls = 1<<iota - 1
)

// Verb is a kind of fault.
type Verb struct {
	Name   string
	Object Object
	// Takes lists the keys that may go with the verb, and Needs those among them that must.
	Takes, Needs []string
	// Control is what a target needs for it.
	Control Control
	// Permanent means that it is never undone, and Momentary that it also leaves no damage behind.
	Permanent, Momentary bool
	// EndsProcess means that its nodes are down until it is undone. Crashes means that they get no time to shut down,
	// and LosesData that they may come back with less than they had.
	EndsProcess, Crashes, LosesData bool
	// Composite means that it acts only through faults of other verbs, which the history has too.
	Composite bool
	// Words tell what it did to one node, if that needs none of its keys.
	Words string
}

var verbs = []Verb{
	{Name: Kill, Object: OnNodes, Control: Processes, EndsProcess: true, Crashes: true, Words: "was killed"},
	{Name: Stop, Object: OnNodes, Control: Processes, EndsProcess: true, Words: "was told to stop"},
	{
		Name: PowerLoss, Object: OnNodes, Control: Power, EndsProcess: true, Crashes: true, LosesData: true,
		Words: "lost power, and with it what it had not synced",
	},
	{Name: Wipe, Object: OnNodes, Control: Files, EndsProcess: true, Crashes: true, LosesData: true, Words: "was killed, and lost its disk"},
	{Name: Pause, Object: OnNodes, Control: Processes, Words: "was paused"},
	{Name: Start, Object: OnNodes, Control: Processes, Permanent: true, Momentary: true},
	{Name: Roll, Object: OnNodes, Control: Processes, Takes: keys("down with batch"), Composite: true},
	{Name: Isolate, Object: OnNodes, Control: Links, Takes: keys("from one-way")},
	{Name: Partition, Object: OnSides, Control: Links},
	{Name: Delay, Object: OnNodes, Control: Links, Takes: keys("by from one-way api count"), Needs: keys("by")},
	{Name: PacketLoss, Object: OnNodes, Control: Links, Takes: keys("share from one-way"), Needs: keys("share")},
	{Name: DropResponse, Object: OnNodes, Control: Links, Takes: keys("api count from one-way"), Needs: keys("api")},
	{Name: Refuse, Object: OnNodes, Control: Links, Takes: keys("api code count from one-way"), Needs: keys("api code")},
	{Name: Throttle, Object: OnNodes, Control: Links, Takes: keys("by api count from one-way"), Needs: keys("by")},
	{Name: DiskFull, Object: OnNodes, Control: Disks, Words: "ran out of disk space"},
	{Name: DiskSlow, Object: OnNodes, Control: Disks, Takes: keys("by"), Needs: keys("by")},
	{Name: Corrupt, Object: OnNodes, Control: Files, Permanent: true},
	{Name: ClockJump, Object: OnNodes, Control: Clocks, Takes: keys("by"), Needs: keys("by")},
	{Name: Reassign, Object: OnPartition, Control: Admin, Takes: keys("to"), Needs: keys("to"), Permanent: true, Momentary: true},
	{Name: Elect, Object: OnElection, Control: Admin, Permanent: true, Momentary: true},
	{Name: Rebalance, Object: OnGroups, Control: Admin},
	{Name: MoveLeader, Object: OnPartition, Control: Admin, Takes: keys("to"), Permanent: true, Momentary: true},
	{Name: Evict, Object: OnGroups, Control: Admin, Takes: keys("member"), Permanent: true, Momentary: true},
	{Name: DeleteRecords, Object: OnPartition, Control: Admin, Takes: keys("before"), Permanent: true, Momentary: true},
	{Name: Revoke, Object: OnUsers, Control: Admin, Takes: keys("operation resource")},
}

func keys(names string) []string { return strings.Fields(names) }

// Verbs lists every verb.
func Verbs() []Verb { return slices.Clone(verbs) }

// VerbNames lists the name of every verb.
func VerbNames() []string {
	names := make([]string, len(verbs))
	for i, verb := range verbs {
		names[i] = verb.Name
	}
	return names
}

// VerbOf is the zero Verb if there is none of that name, as in a history from another program.
func VerbOf(name string) Verb {
	if i := slices.IndexFunc(verbs, func(verb Verb) bool { return verb.Name == name }); i >= 0 {
		return verbs[i]
	}
	return Verb{}
}

// Limits on a fault's "by", which keep every sum of times far from overflow.
const (
	maxDelay     = 24 * time.Hour
	maxClockJump = 10 * 365 * 24 * time.Hour
)

// Check returns an *Error if a fault's verb or keys are wrong on any cluster. Only a Scope can judge the names in it.
func (f Fault) Check() error {
	verb := VerbOf(f.Verb)
	if verb.Name == "" {
		return errorf(f.Verb, "unknown verb %.60q%s", f.Verb, suggest.Hint(f.Verb, VerbNames()))
	}
	for _, key := range Keys() {
		switch given := key.isGiven(f); {
		case given && !slices.Contains(verb.Takes, key.Name):
			return errorf(key.Name, "%s does not take %q", f.Verb, key.Name)
		case !given && slices.Contains(verb.Needs, key.Name):
			return errorf(f.Verb, "%[1]s needs %[2]q, such as \"%[2]s: %[3]s\"", f.Verb, key.Name, key.example)
		}
	}
	switch {
	case f.For < 0:
		return errorf("for", "for must be more than 0, not %s", f.For)
	case f.For > 0 && verb.Permanent:
		return errorf("for", "%s is never undone; leave out \"for\"", f.Verb)
	case f.For > 0 && verb.Composite:
		return errorf("for", "%s ends by itself; for the time that each node stays down, use \"down\"", f.Verb)
	case f.Down < 0 || f.Down > maxDelay:
		return errorf("down", "down must be from 0s to 24h, not %s", f.Down)
	case f.With != "" && f.With != Stop && f.With != Kill:
		return errorf("with", "with must be %s or %s, not %.60q", Stop, Kill, f.With)
	case f.Batch < 0:
		return errorf("batch", "batch must be more than 0")
	case !(0 <= f.Share && f.Share <= 1):
		return errorf("share", "share must be from 0%% to 100%%, not %s", f.Share)
	case f.Count < 0:
		return errorf("count", "count must be more than 0")
	case f.Count > 0 && f.API == "" && f.Verb != Throttle:
		return errorf("count", "count needs \"api\", to say which requests to count")
	case verb.Control == Clocks && f.By.Abs() > maxClockJump:
		return errorf("by", "a clock can jump by at most 10 years")
	case verb.Control != Clocks && (f.By < 0 || f.By > maxDelay):
		return errorf("by", "by must be more than 0 and at most 24h, not %s", f.By)
	case f.Before != nil && *f.Before < 0:
		return errorf("before", "before must be an offset, not %d; leave it out to delete every committed record", *f.Before)
	case f.Verb == MoveLeader && len(f.To) > 1:
		return errorf("to", "%s takes one broker as \"to\", not %d", f.Verb, len(f.To))
	}
	if _, err := ParseACLs("", f.Operation, f.Resource, true); err != nil {
		return err
	}
	return f.checkObject(verb.Object)
}

func (f Fault) checkObject(object Object) error {
	hasWho, takes := len(f.Who) > 0 && len(f.Sides) == 0, ""
	switch {
	case object == OnSides && (len(f.Sides) < 2 || len(f.Who) > 0 || slices.ContainsFunc(f.Sides, func(side []string) bool { return len(side) == 0 })):
		takes = "two or more sides, such as [[broker-1], [broker-2, broker-3]]"
	case object == OnNodes && !hasWho:
		takes = "a node, such as broker-1, or a list of them"
	case object == OnPartition && (!hasWho || len(f.Who) > 1):
		takes = "one partition, such as orders/0"
	case object == OnGroups && (!hasWho || slices.Contains(f.Who, "") || len(f.Who) > 1 && f.Verb != Rebalance):
		takes = "the name of a consumer group"
	case object == OnUsers && (!hasWho || slices.Contains(f.Who, "")):
		takes = "the name of a user, or a list of them"
	case object == OnElection:
		if kinds := []string{PreferredElection, UncleanElection}; !hasWho || len(f.Who) > 1 || !slices.Contains(kinds, f.Who[0]) {
			takes = "preferred or unclean" + suggest.Hint(strings.Join(f.Who, ","), kinds)
		}
	}
	if takes != "" {
		return errorf(f.Verb, "%s takes %s", f.Verb, takes)
	}
	return nil
}
