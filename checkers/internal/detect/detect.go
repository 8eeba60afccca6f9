// Package detect finds the instances of each kind of anomaly.
//
// An anomaly is something that clients saw and that a perfect log would never show them, so detectors read only what
// clients saw. That is why they can judge any cluster, and why a broker cannot talk its way out of one. Only Invariants
// reads the cluster's events. Whether Kafka allows an instance is for package permit to say, and instances are gathered
// into one [Finding] for each permit, and one for those that have none. A detector
// hands the entries of an instance to its plot in package chain, and says what it does not check.
package detect

import (
	"github.com/brokerlab/brokerlab/checkers/internal/facts"
	"github.com/brokerlab/brokerlab/checkers/internal/permit"
)

// Detector looks at one run. It has a method for each kind of anomaly.
type Detector struct {
	run   *facts.Run
	rules *permit.Rules

	// Each of these comes from a pass that finds several kinds at once.
	notLinearizable, stale, zombieCommits, lostCommits, skips, backwards, unseen, redelivered Findings
	lostInputs, repeatedInputs, stalledInputs, lostOutputs, repeatedOutputs                   Findings
}

// New makes the passes that several kinds share.
func New(run *facts.Run, rules *permit.Rules) *Detector {
	d := &Detector{run: run, rules: rules}
	d.orderPartitions()
	d.orderCommits()
	d.skips, d.backwards = d.findJumps()
	d.unseen, d.redelivered = d.findWork()
	d.lostInputs, d.repeatedInputs, d.stalledInputs = d.findInputs()
	d.lostOutputs, d.repeatedOutputs = d.findOutputs()
	if len(d.Storms().List) > 0 {
		d.unseen = Findings{} // The run was cut off before its readers had had their time.
	}
	return d
}

// These kinds come from the shared passes, which say what they check.

func (d *Detector) NotLinearizable() Findings   { return d.notLinearizable }
func (d *Detector) StaleReads() Findings        { return d.stale }
func (d *Detector) ZombieCommits() Findings     { return d.zombieCommits }
func (d *Detector) LostCommits() Findings       { return d.lostCommits }
func (d *Detector) PollSkips() Findings         { return d.skips }
func (d *Detector) NonmonotonicPolls() Findings { return d.backwards }
func (d *Detector) Unseen() Findings            { return d.unseen }
func (d *Detector) Redeliveries() Findings      { return d.redelivered }
func (d *Detector) LostInputs() Findings        { return d.lostInputs }
func (d *Detector) RepeatedInputs() Findings    { return d.repeatedInputs }
func (d *Detector) StalledInputs() Findings     { return d.stalledInputs }
func (d *Detector) LostOutputs() Findings       { return d.lostOutputs }
func (d *Detector) RepeatedOutputs() Findings   { return d.repeatedOutputs }
