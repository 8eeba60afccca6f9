package main

import (
	"fmt"
	"math"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/brokerlab/brokerlab/broker"
	"github.com/brokerlab/brokerlab/net/tcp"
)

// invitation tells how to add a broker to a running cluster.
type invitation struct {
	id int32
	// after is an address of the cluster. The new broker is offered the next free port.
	after string
	// dir gets the id as a suffix.
	dir         string
	controllers []string
}

func (v invitation) String() string {
	host, digits, _ := net.SplitHostPort(v.after)
	port, _ := strconv.Atoi(digits)
	addr := v.after
	for ; port < math.MaxUint16 && (addr == v.after || slices.Contains(v.controllers, addr) || !(thisMachine{}).AddrIsFree(addr)); port++ {
		addr = net.JoinHostPort(host, strconv.Itoa(port+1))
	}
	return "to add a broker, run \"brokerlab serve FILE\" on these lines, or give each as an --override:" + indented([]string{
		fmt.Sprint("node.id=", v.id),
		"listeners=PLAINTEXT://" + addr,
		fmt.Sprintf("log.dirs=%s-%d", filepath.Clean(v.dir), v.id),
		"controller.quorum.bootstrap.servers=" + strings.Join(v.controllers, ","),
	})
}

// pickQuorum gives controllers the addresses that they last had in a folder, where those are usable, so that added
// brokers find them again. The rest get free ones.
func pickQuorum(dir string, count int, usable func(addr string) bool) ([]string, error) {
	addrs, err := tcp.FreeAddrs(count)
	if err != nil {
		return nil, err
	}
	for i, addr := range rememberedQuorum(dir) {
		if i < count && usable(addr) {
			addrs[i] = addr
		}
	}
	return addrs, nil
}

func rememberedQuorum(dir string) []string {
	text, _ := os.ReadFile(filepath.Join(dir, broker.QuorumAddressesFile)) // A first run has none.
	return strings.Fields(string(text))
}

func rememberQuorum(dir string, addrs []string) error {
	name := filepath.Join(dir, broker.QuorumAddressesFile)
	if err := os.WriteFile(name+".tmp", []byte(strings.Join(addrs, "\n")+"\n"), 0o644); err != nil {
		return err
	}
	return os.Rename(name+".tmp", name)
}
