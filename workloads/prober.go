package workloads

import (
	"errors"
	"time"

	"github.com/brokerlab/brokerlab/checkers/history"
	"github.com/brokerlab/brokerlab/internal/host"
	"github.com/brokerlab/brokerlab/workloads/internal/client"
	"github.com/brokerlab/brokerlab/workloads/internal/oplog"
)

// The prober reads each partition four times a second, or less often so as to make at most 50 reads a second in all.
const (
	probePeriod       = 250 * time.Millisecond
	probePerPartition = 20 * time.Millisecond
)

// Prober reads the latest offset of every partition, and the committed offsets of every group, again and again.
// That gives the linearizability checks their reads.
type Prober struct {
	client *client.Client
	ticker *host.Alarm
	probes []*probe
	log    oplog.Log

	groups      []*committedReader
	groupTicker *host.Alarm
}

type probe struct {
	topic     *client.Topic
	partition int32
	due       bool
	// read is the one in flight, or nil.
	read *oplog.Op
}

// StartProber starts a prober.
func StartProber(env Env, topics []history.Topic, groups []Group) *Prober {
	p := &Prober{log: oplog.Log{Record: env.record}}
	p.client = env.labClient(p.step)
	for _, topic := range topics {
		for partition := range topic.Partitions {
			p.probes = append(p.probes, &probe{topic: p.client.Topic(topic.Name), partition: partition})
		}
	}
	p.ticker = host.Every(env.Host, max(probePeriod, time.Duration(len(p.probes))*probePerPartition), func() {
		for _, probe := range p.probes {
			probe.due = probe.read == nil
		}
		p.client.Step()
	})
	for _, g := range groups {
		p.groups = append(p.groups, newCommittedReader(p.client, &p.log, g))
	}
	p.groupTicker = host.Every(env.Host, committedPeriod, func() {
		for _, r := range p.groups {
			r.due = true
			p.client.WakeIn(0)
		}
	})
	return p
}

// Stop ends the prober at once. The reads of latest offsets that are in flight fail.
func (p *Prober) Stop() {
	p.ticker.Stop()
	p.groupTicker.Stop()
	p.client.Close()
	for _, probe := range p.probes {
		if probe.read != nil {
			probe.complete(0, errors.New("the prober stopped"))
		}
	}
}

func (p *Prober) step() {
	for _, r := range p.groups {
		r.step()
	}
	var groups client.Groups[*probe]
	for _, probe := range p.probes {
		if !probe.due {
			continue
		}
		if int(probe.partition) >= len(probe.topic.Partitions) || probe.metadata().Leader == nil {
			p.client.RequestMetadata()
		} else if leader := probe.metadata().Leader; leader.Ready() {
			groups.Add(leader, probe)
		}
	}
	for _, group := range groups {
		p.read(group.Node, group.Items)
	}
}

func (p *probe) metadata() *client.Partition { return p.topic.Partitions[p.partition] }

func (p *Prober) read(n *client.Node, probes []*probe) {
	partitions := make([]*client.Partition, len(probes))
	for i, probe := range probes {
		partitions[i], probe.due = probe.metadata(), false
		probe.read = p.log.Begin(history.Entry{Op: history.OpLatest, Topic: probe.topic.Name, Partition: probe.partition})
		probe.read.Node, probe.read.Epoch = history.NodeOf(n.ID), partitions[i].Epoch
	}
	client.ListOffsets(n, partitions, client.Latest, 0, func(i int, offset int64, err error) { probes[i].complete(offset, err) })
}

func (p *probe) complete(offset int64, err error) {
	if err == nil {
		p.read.Offset = offset
	}
	p.read.EndRead(err)
	p.read = nil
}
