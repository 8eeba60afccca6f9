package brokertest

import (
	"time"

	"github.com/brokerlab/brokerlab/internal/fault"
)

// Kill ends nodes as SIGKILL would. Their connections are reset, and all that they wrote survives, synced or not.
// Undoing it starts each on its own port with its own data.
func (c *Cluster) Kill(who Who, options ...FaultOption) *Fault {
	c.test().Helper()
	return c.inject(fault.Fault{Verb: fault.Kill, Who: who.selectors}, options...)
}

// Stop shuts nodes down gracefully, so that a broker first hands over its partitions, and returns once they have
// stopped. Undoing it starts them, so Stop(who).Undo() is a restart.
func (c *Cluster) Stop(who Who, options ...FaultOption) *Fault {
	c.test().Helper()
	return c.inject(fault.Fault{Verb: fault.Stop, Who: who.selectors}, options...)
}

// PowerLoss ends nodes and loses whatever they had not synced to disk. Their connections fall silent, with no reset.
// As in Kafka, a broker does not sync each record unless flush.messages says so. Undoing it starts them.
func (c *Cluster) PowerLoss(who Who, options ...FaultOption) *Fault {
	c.test().Helper()
	return c.inject(fault.Fault{Verb: fault.PowerLoss, Who: who.selectors}, options...)
}

// Wipe kills nodes and empties their disks, except for a controller's copy of the quorum's log. Undoing it starts them.
func (c *Cluster) Wipe(who Who, options ...FaultOption) *Fault {
	c.test().Helper()
	return c.inject(fault.Fault{Verb: fault.Wipe, Who: who.selectors}, options...)
}

// Pause freezes nodes, as SIGSTOP or a long garbage collection would. Undoing it lets them go on where they were.
func (c *Cluster) Pause(who Who, options ...FaultOption) *Fault {
	c.test().Helper()
	return c.inject(fault.Fault{Verb: fault.Pause, Who: who.selectors}, options...)
}

// Start starts nodes that are down, each on its own port with its own data, whatever faults were holding them down.
// [Cluster.WaitForReady] waits until they serve. Given a [Broker] whose id is past the last, it adds that broker.
func (c *Cluster) Start(who Who) {
	c.test().Helper()
	c.inject(fault.Fault{Verb: fault.Start, Who: who.selectors})
}

// Roll restarts nodes one at a time, keeps each down for a while, and waits after each until every ISR is full. It
// returns at once, so that your clients can run meanwhile, and [Fault.Wait] waits for its end. See [Batch] and [Killing].
func (c *Cluster) Roll(who Who, down time.Duration, options ...FaultOption) *Fault {
	c.test().Helper()
	return c.inject(fault.Fault{Verb: fault.Roll, Who: who.selectors, Down: down}, options...)
}

// DiskFull makes the writes of nodes fail. A broker halts at its next write, and restarts once the fault is undone.
func (c *Cluster) DiskFull(who Who, options ...FaultOption) *Fault {
	c.test().Helper()
	return c.inject(fault.Fault{Verb: fault.DiskFull, Who: who.selectors}, options...)
}

// DiskSlow adds by to each read, write and sync of nodes.
func (c *Cluster) DiskSlow(who Who, by time.Duration, options ...FaultOption) *Fault {
	c.test().Helper()
	return c.inject(fault.Fault{Verb: fault.DiskSlow, Who: who.selectors, By: by}, options...)
}

// Corrupt flips one random byte in a log on brokers: in the partition that who names, or else in any. It fails if they
// store no records, and cannot be undone.
func (c *Cluster) Corrupt(who Who) {
	c.test().Helper()
	c.inject(fault.Fault{Verb: fault.Corrupt, Who: who.selectors})
}

// ClockJump moves the wall clocks of nodes, back if by is negative. Their timers are not affected. Undoing it moves
// the clocks as far the other way.
func (c *Cluster) ClockJump(who Who, by time.Duration, options ...FaultOption) *Fault {
	c.test().Helper()
	return c.inject(fault.Fault{Verb: fault.ClockJump, Who: who.selectors, By: by}, options...)
}
