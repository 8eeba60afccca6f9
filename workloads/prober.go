package workloads

import (
	"time"

	"github.com/brokerlab/brokerlab/checkers/history"
	"github.com/brokerlab/brokerlab/internal/host"
	"github.com/brokerlab/brokerlab/workloads/internal/client"
)

// The prober reads each partition four times a second, or less often so as to make at most 50 reads a second in all.
const (
	probePeriod       = 250 * time.Millisecond
	probePerPartition = 20 * time.Millisecond
)

// Prober reads the latest offset of every partition again and again, which gives the linearizability check its reads.
type Prober struct {
	env    Env
	client *client.Client
	ticker *host.Alarm
	probes []*probe
	reads  int64
}

type probe struct {
	topic         *client.Topic
	partition     int32
	due, inFlight bool
	// id, node and epoch describe the read in flight.
	id          int64
	node, epoch int32
}

// StartProber starts a prober.
func StartProber(env Env, topics []history.Topic) *Prober {
	p := &Prober{env: env}
	p.client = env.labClient(p.step)
	for _, topic := range topics {
		for partition := range topic.Partitions {
			p.probes = append(p.probes, &probe{topic: p.client.Topic(topic.Name), partition: partition})
		}
	}
	p.ticker = host.Every(env.Host, max(probePeriod, time.Duration(len(p.probes))*probePerPartition), func() {
		for _, probe := range p.probes {
			probe.due = !probe.inFlight
		}
		p.client.Step()
	})
	return p
}

// Stop ends the prober at once. The reads in flight fail.
func (p *Prober) Stop() {
	p.ticker.Stop()
	p.client.Close()
	for _, probe := range p.probes {
		if probe.inFlight {
			p.complete(probe, history.Entry{Type: history.Fail, Reason: "the prober stopped"})
		}
	}
}

func (p *Prober) step() {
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
		p.reads++
		partitions[i] = probe.metadata()
		probe.due, probe.inFlight, probe.id, probe.node, probe.epoch = false, true, p.reads, n.ID, partitions[i].Epoch
		p.env.record(history.Entry{
			Type: history.Invoke, Op: history.OpLatest, ID: probe.id, Topic: probe.topic.Name, Partition: probe.partition,
		})
	}
	client.ListOffsets(n, partitions, client.Latest, 0, func(i int, offset int64, err error) {
		if err != nil {
			p.complete(probes[i], history.Entry{Type: history.Fail, Reason: client.Reason(err)})
		} else {
			p.complete(probes[i], history.Entry{Type: history.OK, Offset: offset})
		}
	})
}

func (p *Prober) complete(probe *probe, entry history.Entry) {
	probe.inFlight = false
	entry.Op, entry.ID, entry.Node, entry.Epoch = history.OpLatest, probe.id, probe.node, probe.epoch
	entry.Topic, entry.Partition = probe.topic.Name, probe.partition
	p.env.record(entry)
}
