package main

import (
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/brokerlab/brokerlab/broker"
	"github.com/brokerlab/brokerlab/internal/host"
	"github.com/brokerlab/brokerlab/live"
)

// thisMachine tells which addresses and folders are in use.
type thisMachine struct {
	// ownDir is a folder that this process has locked.
	ownDir string
}

// AddrIsFree leaves any trouble other than a taken port for the node to report.
func (thisMachine) AddrIsFree(addr string) bool {
	listener, err := net.Listen("tcp", addr)
	if err == nil {
		_ = listener.Close()
	}
	return !errors.Is(err, syscall.EADDRINUSE)
}

func (m thisMachine) FolderIsFree(dir string) bool { return dir == m.ownDir || !exists(dir) }

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// claim locks a node's folder if nothing is in the node's way. Otherwise its error names all that is, with the
// lines to change. Copied is what broker.ParseConfig had against the properties, if anything, and picked
// means that the quorum's address is in none of the user's lines.
func claim(config broker.Config, copied error, picked bool) (unlock func(), err error) {
	machine := thisMachine{ownDir: config.Dir()}
	unlock, err = live.LockFolder(config.Dir())
	if _, broken := errors.AsType[syscall.Errno](err); broken {
		return nil, fmt.Errorf("data folder: %w", err)
	}
	if err != nil {
		machine.ownDir = ""
	}
	conflicts := errors.Join(copied, err)
	for _, addr := range config.Listeners() {
		if !machine.AddrIsFree(addr) {
			conflicts = errors.Join(conflicts, fmt.Errorf("%s: %w", addr, syscall.EADDRINUSE))
		}
	}
	isNewBroker := !config.IsController() && !exists(filepath.Join(config.Dir(), broker.StampFile))
	if conflicts == nil && !isNewBroker {
		return unlock, nil
	}
	registered := listRegisteredBrokers(config)
	if conflicts = errors.Join(conflicts, errors.Join(config.Clashes(registered)...)); conflicts == nil {
		return unlock, nil
	}
	if unlock != nil {
		unlock()
	}
	cure := remedy(config, registered, machine, picked)
	switch {
	case copied == nil:
		return nil, fmt.Errorf("%w\n%s", conflicts, cure)
	case registered.Answered():
		return nil, badInput(fmt.Errorf("%w: %w\n%s", broker.ErrCopied, conflicts, cure))
	}
	// The cure would take away what may be the only controller.
	return nil, badInput(fmt.Errorf("%w\nNo controller answers at %s. If this node is to be a further broker, start that one first, "+
		"and this command then prints the lines to change", conflicts, strings.Join(config.Controllers(), ",")))
}

func remedy(config broker.Config, registered broker.RegisteredBrokers, machine thisMachine, picked bool) string {
	lines, joins := config.Remedy(registered, machine)
	purpose := "To run this node all the same"
	if joins {
		purpose = "To run this node as a further broker of the cluster"
		if picked {
			lines = append(lines, "controller.quorum.bootstrap.servers="+config.Controllers()[0])
		}
	}
	return purpose + ", change these lines, or give each as an --override:" + indented(lines)
}

func listRegisteredBrokers(config broker.Config) (registered broker.RegisteredBrokers) {
	machine, exited := live.NewMachine("observer", live.Options{}), make(chan error, 1)
	defer machine.Close()
	machine.Start(host.Process{
		Boot: func(h host.Host) {
			broker.ListRegisteredBrokers(h, config, func(listed broker.RegisteredBrokers) { registered = listed })
		},
		Exited: func(err error) { exited <- err },
	})
	if err := <-exited; err != nil {
		return broker.RegisteredBrokers{} // A log that cannot be read is the node's to report.
	}
	return registered
}

func indented(lines []string) string { return "\n  " + strings.Join(lines, "\n  ") }
