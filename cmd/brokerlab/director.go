package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"strings"
	"time"

	"github.com/brokerlab/brokerlab/checkers/history"
	"github.com/brokerlab/brokerlab/internal/cluster"
	"github.com/brokerlab/brokerlab/internal/event"
	"github.com/brokerlab/brokerlab/internal/host"
	"github.com/brokerlab/brokerlab/internal/live"
)

// clusterDirector runs a live cluster, from the turns of a machine of its own.
type clusterDirector struct {
	spec   cluster.Spec
	stdout io.Writer
	logger *log.Logger
	// invitation is logged once the cluster is ready.
	invitation invitation

	host     host.Host
	cluster  *cluster.Cluster
	machines []*live.Machine
	ready    bool
	// halts holds why nodes ended by themselves.
	halts []error
}

// run returns once the cluster has shut down after ctx is done, has failed to start, or has no broker left.
func (d *clusterDirector) run(ctx context.Context) (err error) {
	own, exited := live.NewMachine("director", live.Options{}), make(chan error, 1)
	own.Start(host.Process{
		Boot:   func(h host.Host) { d.boot(h, own.Post) },
		Exited: func(err error) { exited <- err },
	})
	select {
	case err = <-exited:
	case <-ctx.Done():
		d.logger.Print(stoppingNotice)
		own.Post(func() { d.cluster.Shutdown(d.exit) })
		err = <-exited
	}
	own.Close()
	for _, machine := range d.machines {
		machine.Close()
	}
	return err
}

func (d *clusterDirector) boot(h host.Host, post func(func())) {
	origin := time.Now()
	var err error
	d.host = h
	d.cluster, err = cluster.Start(d.spec, cluster.Env{
		Director: h,
		Post:     post,
		Clock:    func() time.Duration { return time.Since(origin) },
		Machine:  d.newMachine,
		Record:   d.record,
	})
	if err != nil {
		h.Exit(badInput(err))
	}
}

func (d *clusterDirector) newMachine(name string) host.Machine {
	machine := live.NewMachine(name, live.Options{})
	d.machines = append(d.machines, machine)
	return machine
}

func (d *clusterDirector) record(entry history.Entry) {
	if entry.Type != history.Event {
		return
	}
	d.logger.Printf("%s: %s", entry.Client, printable(entry.Event.String()))
	if exit, ok := entry.Event.(event.NodeExited); ok && exit.Error != "" {
		d.halts = append(d.halts, fmt.Errorf("%s halted: %s", entry.Client, exit.Error))
		if !d.ready || len(d.halts) >= d.spec.Brokers {
			d.exit()
		}
	}
	if !d.ready && d.cluster.Ready() {
		d.ready = true
		d.logger.Print(printable(d.invitation.String()))
		fmt.Fprintln(d.stdout, "ready", strings.Join(d.spec.Bootstrap(), ","))
	}
}

func (d *clusterDirector) exit() { d.host.Exit(errors.Join(d.halts...)) }
