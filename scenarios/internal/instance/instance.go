// Package instance runs a user's service as a guest of the simulator, or in real time as a command or a Go function.
// Each process in real time gets a sidecar of its own,
// so that nothing which an earlier one does can reach the cluster.
package instance

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/brokerlab/brokerlab/internal/fault"
	"github.com/brokerlab/brokerlab/net/security"

	"github.com/brokerlab/brokerlab/net/proxy"
	"github.com/brokerlab/brokerlab/scenarios/internal/director"
)

// connect returns the addresses at which one process reaches the brokers. The target must declare cluster.Sidecars.
func connect(in director.Instance, p director.Process) (sidecar *proxy.Sidecar, brokers []string, err error) {
	network := in.Target.Network().(interface {
		Sidecar(machine, user string, tap proxy.Tap) *proxy.Sidecar
	})
	sidecar = network.Sidecar(in.Name, fault.UserOf(in.Name), proxy.Tap{Clock: in.Target.Clock, Observe: p.Observe, Refused: p.Refused})
	for _, public := range in.Bootstrap {
		addr, err := sidecar.Addr(public)
		if err != nil {
			sidecar.Close()
			return nil, nil, err
		}
		brokers = append(brokers, addr)
	}
	return sidecar, brokers, nil
}

// loginOf is the zero Login unless the cluster is secure. Each instance has its own files, which no other rewrites under it.
func loginOf(in director.Instance, dir string) (security.Login, error) {
	if realm := in.Target.Realm(); realm.HasTLS() {
		return realm.WriteLogin(filepath.Join(dir, "security", in.Name), fault.UserOf(in.Name))
	}
	return security.Login{}, nil
}

const dirVariable = "BROKERLAB_DIR="

// fillIn tells a process where it is, in its arguments and in variables.
func fillIn(args, addrs []string, instance int, dir string, login security.Login) (filled, env []string) {
	brokers, number := strings.Join(addrs, ","), strconv.Itoa(instance)
	pairs := []string{"{brokers}", brokers, "{instance}", number, "{dir}", dir}
	env = []string{"KAFKA_BOOTSTRAP_SERVERS=" + brokers, "BROKERLAB_INSTANCE=" + number, dirVariable + dir}
	if login.User != "" {
		pairs, env = append(pairs, "{properties}", login.PropertiesFile), append(env, login.Env()...)
	}
	fill := strings.NewReplacer(pairs...)
	for _, arg := range args {
		filled = append(filled, fill.Replace(arg))
	}
	return filled, env
}

// maxLineBytes is where a line is cut in two.
const maxLineBytes = 1 << 20

// eachLine returns once a stream has ended.
func eachLine(stream io.Reader, take func(line []byte)) {
	for lines := bufio.NewReaderSize(stream, maxLineBytes); ; {
		line, err := lines.ReadSlice('\n')
		if len(line) > 0 {
			take(bytes.TrimRight(line, "\r\n"))
		}
		if err != nil && !errors.Is(err, bufio.ErrBufferFull) {
			return
		}
	}
}
