package director

import (
	"errors"

	"github.com/brokerlab/brokerlab/internal/cluster"
	"github.com/brokerlab/brokerlab/internal/cluster/schedule"
	"github.com/brokerlab/brokerlab/scenarios/internal/spec"
)

func (d *director) scheduleFaults() *schedule.Schedule {
	var timings []schedule.Timing
	for _, f := range d.scenario.Faults {
		timings = append(timings, schedule.Timing{At: f.At, Every: f.Every, On: f.On, Nth: f.Nth, After: f.After, For: f.For})
	}
	return schedule.New(d.host, timings)
}

func (d *director) inject(index int, done func(undo func(), err error)) {
	undo, err := d.cluster.Inject(spec.Action(d.scenario.Faults[index]))
	if err != nil && !errors.Is(err, cluster.ErrNobody) {
		d.host.Exit(err)
	}
	done(undo, err)
}

// stopFaults records the faults that never fired. It leaves those in force for the cluster to heal.
func (d *director) stopFaults() {
	for _, index := range d.faults.Stop() {
		d.cluster.NeverFired(spec.Action(d.scenario.Faults[index]))
	}
}
