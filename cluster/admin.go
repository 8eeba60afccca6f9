package cluster

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"

	"github.com/brokerlab/brokerlab/internal/event"
	"github.com/brokerlab/brokerlab/internal/fault"
	"github.com/brokerlab/brokerlab/workloads/admin"
)

// adminVerbs holds the verbs that are an administrator's requests. Each returns once the cluster has taken its request.
func adminVerbs() map[string]func(*Cluster, *admin.Client, *firing) error {
	return map[string]func(*Cluster, *admin.Client, *firing) error{
		fault.Reassign:      (*Cluster).reassign,
		fault.Elect:         (*Cluster).elect,
		fault.MoveLeader:    (*Cluster).moveLeader,
		fault.Rebalance:     (*Cluster).addGuests,
		fault.Evict:         (*Cluster).evict,
		fault.Revoke:        (*Cluster).revoke,
		fault.DeleteRecords: (*Cluster).deleteRecords,
	}
}

// administer records a fault at the time of asking, which comes before any of its effects. A fault by hand is done
// only once the leaders that it elected serve.
func (c *Cluster) administer(f *firing, done func(error)) (cancel func(cause error)) {
	asked := c.target.Clock()
	return c.Run(func(a *admin.Client) error {
		err := adminVerbs()[f.Verb.Name](c, a, f)
		if f.record.Took = c.target.Clock() - asked; err != nil {
			f.revert()
			return fmt.Errorf("%.300s: %w", f.Fault, err)
		}
		if c.enlist(f, asked); f.scheduled {
			return nil
		}
		return c.AwaitLeaders(a, f.elected)
	}, done).Cancel
}

// reassign, in a scenario, waits for a broker that has yet to register.
func (c *Cluster) reassign(a *admin.Client, f *firing) error {
	if _, err := a.Partition(f.Partition); err != nil {
		return err
	}
	return a.Persist(func() error {
		err := a.Reassign(f.Partition, f.Fault.To)
		if f.scheduled {
			return admin.Passing(err)
		}
		return err
	})
}

// elect, by hand, fails if partitions need an election and none has a replica to elect.
func (c *Cluster) elect(a *admin.Client, f *firing) error {
	var partitions []event.TopicPartition
	if c.can.Features&OwnNodes == 0 {
		for _, t := range c.spec.Topics {
			partitions = append(partitions, t.All()...)
		}
	}
	var result admin.Election
	err := a.Persist(func() (err error) {
		result, err = a.Elect(f.record.Election == fault.UncleanElection, partitions)
		return err
	})
	f.record.Unanswered = max(a.Asked()-1, 0) // A broker's own timeout can be a controller's late answer.
	failed := len(result.Failures)
	switch f.elected = result.Elected; {
	case err != nil:
		return err
	case failed > 0 && len(f.elected) == 0 && !f.scheduled:
		return fmt.Errorf("%w: none of %d could be elected, such as %w", ErrNobody, failed, result.Failures[0])
	case failed > 0:
		f.record.Text += fmt.Sprintf(": %d elected, %d not available", len(f.elected), failed)
	default:
		f.record.Text += fmt.Sprintf(": %d elected", len(f.elected))
	}
	return nil
}

// deleteRecords names an offset in its request, so that the history says how far the start may move. In a scenario it
// waits for the log to reach that offset. It counts as fired once a leader may have acted, whatever the answer.
func (c *Cluster) deleteRecords(a *admin.Client, f *firing) error {
	before, mayHave := f.Fault.Before, false
	err := a.Persist(func() error {
		end, err := a.HighWatermark(f.Partition)
		if err != nil {
			return err
		}
		if before = cmp.Or(before, &end); *before > end {
			err = fmt.Errorf("%w: %s is committed only up to offset %d", ErrNobody, f.Partition.Name(), end)
			if f.scheduled {
				return admin.Passing(err)
			}
			return err
		}
		acted, err := a.DeleteRecords(f.Partition, *before)
		mayHave = mayHave || acted
		if errors.Is(err, kerr.OffsetOutOfRange) {
			return admin.Passing(err) // The high watermark has gone back.
		}
		return err
	})
	if !mayHave {
		return err
	}
	resolved := f.Fault
	resolved.Before = before
	if f.record.Before, f.record.Text = *before, resolved.String(); err != nil {
		f.record.Text += ", which the cluster has not confirmed"
	}
	return nil
}

// moveLeader makes a replica the preferred leader and elects it, which is the only way that Kafka has.
func (c *Cluster) moveLeader(a *admin.Client, f *firing) error {
	p, err := a.Partition(f.Partition)
	if err != nil {
		return err
	}
	to, err := c.chooseLeader(p, f.Fault.To)
	if err != nil {
		return err
	}
	f.record.Nodes, f.record.To, f.elected = []string{fault.BrokerName(to)}, []int32{to}, []event.TopicPartition{f.Partition}
	f.record.Text = fmt.Sprintf("%s %s to %s", f.Verb.Name, p.Name(), fault.BrokerName(to))
	return a.Persist(func() error {
		p, err := a.Partition(f.Partition)
		if err = cmp.Or(err, c.checkFitToLead(p, to)); err != nil {
			return err
		}
		if err := a.Reassign(f.Partition, append([]int32{to}, without(p.Replicas, []int32{to})...)); err != nil {
			return err
		}
		result, err := a.Elect(false, f.elected)
		return errors.Join(append(result.Failures, err)...)
	})
}

// chooseLeader returns the broker that was asked for, or else the first follower that is fit to lead.
func (c *Cluster) chooseLeader(p event.PartitionChanged, asked []int32) (int32, error) {
	if len(asked) > 0 {
		return asked[0], c.checkFitToLead(p, asked[0])
	}
	err := fmt.Errorf("%w: no follower is running and in sync; the replicas are %v, and the ISR is %v", ErrNobody, p.Replicas, p.ISR)
	for _, id := range without(p.Replicas, []int32{p.Leader}) {
		if unfit := c.checkFitToLead(p, id); unfit == nil || len(p.Adding)+len(p.Removing) > 0 {
			return id, unfit
		}
	}
	return 0, err
}

func (c *Cluster) checkFitToLead(p event.PartitionChanged, id int32) error {
	switch _, down := (directory{c}).Addr(id); {
	case len(p.Adding)+len(p.Removing) > 0:
		return fmt.Errorf("%w: %s is being reassigned; wait for that to end", ErrNobody, p.Name())
	case !slices.Contains(p.Replicas, id):
		return fmt.Errorf("%w: broker %d holds no replica; the replicas are %v, and %s changes them", ErrNobody, id, p.Replicas, fault.Reassign)
	case down != nil:
		return fmt.Errorf("%w: %w", ErrNobody, down)
	case !slices.Contains(p.ISR, id):
		return fmt.Errorf("%w: broker %d is not in sync; the ISR is %v", ErrNobody, id, p.ISR)
	}
	return nil
}
