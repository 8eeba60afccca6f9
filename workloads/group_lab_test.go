package workloads_test

import (
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/brokerlab/brokerlab/checkers/history"
	"github.com/brokerlab/brokerlab/workloads"
)

const javaPackage = "org.apache.kafka.clients.consumer."

// ways is the settings for each way to join a group. Sessions last 45 s in all.
var ways = map[string]config{
	"range":       {},
	"round-robin": {"partition.assignment.strategy": javaPackage + "RoundRobinAssignor"},
	"cooperative": {"partition.assignment.strategy": javaPackage + "CooperativeStickyAssignor"},
	"static":      {"group.instance.id": "pod"},
	"consumer":    {"group.protocol": "consumer"},
}

func inEveryWay(t *testing.T, test func(t *testing.T, way string)) {
	for _, way := range slices.Sorted(maps.Keys(ways)) {
		t.Run(way, func(t *testing.T) {
			t.Parallel()
			test(t, way)
		})
	}
}

func with(way string, more config) config {
	all := maps.Clone(ways[way])
	maps.Copy(all, more)
	return all
}

// groupLab has four partitions, a producer of 20 records a second, and the group "billing".
type groupLab struct {
	*lab
	stopProducer func()
	members      map[string]*workloads.Consumer
}

func newGroupLab(t *testing.T) *groupLab {
	l := &groupLab{members: map[string]*workloads.Consumer{}}
	l.lab = newLab(t, config{"min.insync.replicas": "2"}, []int32{1, 2, 3}, []int32{2, 3, 1}, []int32{3, 1, 2}, []int32{1, 3, 2})
	l.stopProducer = l.produce(workloads.ProducerSpec{Rate: 20, Keys: 100})
	return l
}

func (l *groupLab) groups() []workloads.Group {
	return []workloads.Group{{Name: "billing", Topics: l.topics}}
}

func (l *groupLab) join(name string, spec workloads.ConsumerSpec) {
	spec.Topics, spec.Group = []string{"orders"}, "billing"
	l.await(name, func(env workloads.Env, done func()) {
		var err error
		if l.members[name], err = workloads.StartConsumer(env, spec); err != nil {
			l.t.Fatal(err)
		}
		done()
	})
}

func (l *groupLab) close(name string) {
	l.await(name, func(_ workloads.Env, done func()) { l.members[name].Close(done) })
	l.kill(name)
}

func (l *groupLab) kill(name string) {
	l.Machine(name).Kill()
	delete(l.hosts, name)
	delete(l.members, name)
}

// owned is what a client takes to be its own.
func (l *groupLab) owned(name string) (partitions []int32) {
	for _, e := range l.entries {
		if e.Client == name && (e.Type == history.Assign || e.Type == history.Revoke) {
			if partitions = slices.DeleteFunc(partitions, func(p int32) bool { return p == e.Partition }); e.Type == history.Assign {
				partitions = append(partitions, e.Partition)
			}
		}
	}
	slices.Sort(partitions)
	return partitions
}

// settle waits until the named members share all four partitions evenly, and gives how long that took.
func (l *groupLab) settle(names ...string) time.Duration {
	l.t.Helper()
	for start := l.Now(); l.Now() < start+3*time.Minute; l.RunFor(250 * time.Millisecond) {
		var all []int32
		even := true
		for _, name := range names {
			owned := l.owned(name)
			all, even = append(all, owned...), even && len(owned) >= 4/len(names)
		}
		if slices.Sort(all); even && slices.Equal(all, []int32{0, 1, 2, 3}) {
			return l.Now() - start
		}
	}
	l.t.Fatalf("%v did not come to share the partitions", names)
	return 0
}

// end drains the group, closes its members, and counts the records that were never processed, or more than once.
func (l *groupLab) end() (unseen, repeated int) {
	l.t.Helper()
	l.stopProducer()
	ends := l.finish()
	l.await("lab", func(env workloads.Env, done func()) { workloads.DrainGroups(env, l.groups(), ends, patience, done) })
	if failed := l.find("lab", history.Fail, history.OpDrain); len(failed) > 0 {
		l.t.Fatalf("the group did not drain: %+v", failed)
	}
	for _, name := range slices.Sorted(maps.Keys(l.members)) {
		l.close(name)
	}
	times := map[string]int{}
	for _, e := range l.entries {
		if e.Type == history.Process {
			for _, r := range e.Records {
				times[r.ID]++
			}
		}
	}
	for partition := range int32(4) {
		for _, r := range l.logged(partition) {
			if times[r.ID] == 0 {
				unseen++
			} else if times[r.ID] > 1 {
				repeated++
			}
		}
	}
	return unseen, repeated
}

func (l *groupLab) wantNoneUnseen() (repeated int) {
	l.t.Helper()
	unseen, repeated := l.end()
	if unseen > 0 {
		l.t.Errorf("%d records were never processed", unseen)
	}
	return repeated
}

func (l *groupLab) wantSoleOwners() {
	l.t.Helper()
	owners := map[int32]string{}
	for _, e := range l.entries {
		switch e.Type {
		case history.Assign:
			if owner := owners[e.Partition]; owner != "" {
				l.t.Fatalf("%+v while %s has it", e, owner)
			}
			owners[e.Partition] = e.Client
		case history.Revoke:
			delete(owners, e.Partition)
		}
	}
}

func since(entries []history.Entry, moment time.Duration) []history.Entry {
	return slices.DeleteFunc(entries, func(e history.Entry) bool { return e.Time < moment })
}
