package properties

import (
	"cmp"
	"fmt"
	"net"
	"strings"
)

const zooKeeper = "zookeeper.connect"

// refuseZooKeeper words the file's replacement, around the id and the listeners that it already has.
func (n *Node) refuseZooKeeper() error {
	if _, ok := n.Settings[zooKeeper]; !ok {
		return nil
	}
	id := cmp.Or(n.Values.String("node.id"), n.Settings["broker.id"], "1")
	listeners := n.listenerEntries()
	host := "localhost"
	if len(listeners) > 0 {
		_, addr, _ := strings.Cut(listeners[0], "://")
		if own, _, ok := splitAddr(addr); ok && own != "" && !isWildcard(own) {
			host = own
		}
	}
	// Files of that age give 9093 and 9094 to the second and third broker.
	quorum := net.JoinHostPort(host, "9192")
	return fmt.Errorf(`zookeeper.connect: as in Kafka 4, there is no ZooKeeper, and the first broker keeps the cluster's metadata.
In the first broker's file, write these lines in place of zookeeper.connect and of any that has the same name:
  process.roles=broker,controller
  node.id=%s
  listeners=%s
  controller.listener.names=CONTROLLER
  controller.quorum.bootstrap.servers=%s
In each other broker's file, write only this one, with the first broker's host:
  controller.quorum.bootstrap.servers=%[3]s`, id, strings.Join(append(listeners, "CONTROLLER://"+quorum), ","), quorum)
}

// listenerEntries is the listeners setting, or else what the older host.name and port say.
func (n *Node) listenerEntries() []string {
	if n.Values.IsSet("listeners") {
		return n.Values.List("listeners")
	}
	return []string{plaintext + "://" + net.JoinHostPort(n.Values.String("host.name"), n.Values.String("port"))}
}
