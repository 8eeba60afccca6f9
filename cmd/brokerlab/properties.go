package main

import (
	"cmp"
	"errors"
	"fmt"
	"log"
	"maps"
	"net"
	"slices"
	"strings"

	"github.com/brokerlab/brokerlab/net/security"

	"github.com/brokerlab/brokerlab/cmd/brokerlab/internal/propfile"
	"github.com/brokerlab/brokerlab/cmd/brokerlab/internal/providers"
	"github.com/brokerlab/brokerlab/internal/settings"
)

const (
	defaultServeAddr = "127.0.0.1:9092"
	defaultServeDir  = "brokerlab-data"
)

// nodeProperties is what serve's arguments say about a node.
type nodeProperties struct {
	given map[string]string
	// unknown describes the file's names that are no setting. Kafka passes over those, since plugins have their own.
	unknown []string
	// picked means that the quorum's address was not given, and so must be remembered.
	picked bool
	// firstUsers are those of --add-scram.
	firstUsers []security.SaltedPassword
}

// gatherProperties reads serve's arguments, which name one file or none.
func gatherProperties(args, overrides []string) (p nodeProperties, err error) {
	typed, err := parseOverrides(overrides)
	if err != nil {
		return p, err
	}
	p.given = map[string]string{}
	if len(args) > 0 {
		if p.given, err = propfile.Read(args[0]); err != nil {
			return p, err
		}
	}
	maps.Copy(p.given, typed)
	if err := providers.Resolve(p.given); err != nil {
		return p, err
	}
	if err := settings.CheckAccess(p.given); err != nil {
		return p, err
	}
	for _, name := range slices.Sorted(maps.Keys(p.given)) {
		unknown, isUnknown := errors.AsType[*settings.UnknownError](settings.Broker.Check(name, p.given[name]))
		if _, isTyped := typed[name]; isUnknown && !isTyped && name != "zookeeper.connect" {
			unknown.Name = propfile.Showable(name)
			p.unknown = append(p.unknown, unknown.Error())
			delete(p.given, name)
		}
	}
	if len(args) == 0 {
		err = p.fillIn()
	}
	return p, err
}

// logNotice says once what is amiss with a node's settings, short of refusing them.
func logNotice(logger *log.Logger, given map[string]string, unknown []string) {
	notice := settings.Broker.Notice(given)
	if names := notice.IgnoredSettings; len(names) > 0 {
		unknown = append([]string{strings.Join(names, ", ")}, unknown...)
	}
	if len(unknown) > 0 {
		logger.Print("these settings have no effect:", printable(indented(unknown)))
	}
	if lines := notice.KafkaWouldNeed; len(lines) > 0 {
		logger.Print("Apache Kafka would not start with these settings unless it also had:", indented(lines))
	}
}

func parseOverrides(overrides []string) (map[string]string, error) {
	given := map[string]string{}
	for _, override := range overrides {
		key, value, ok := strings.Cut(override, "=")
		if key = strings.TrimSpace(key); !ok || key == "" {
			return nil, fmt.Errorf("--override takes KEY=VALUE, not %.100q", override)
		}
		given[key] = strings.TrimSpace(value)
	}
	return given, nil
}

// fillIn supplies what overrides with no file leave out. Unless they name a quorum, the node is a cluster of its own.
func (p *nodeProperties) fillIn() error {
	given, values := p.given, settings.Broker.Values(p.given)
	if !values.IsSet("log.dirs") && !values.IsSet("log.dir") {
		given["log.dirs"] = defaultServeDir
	}
	if !values.IsSet("node.id") && !values.IsSet("broker.id") {
		given["node.id"] = "1"
	}
	if values.IsSet("controller.quorum.voters") || values.IsSet("controller.quorum.bootstrap.servers") ||
		given["process.roles"] == "broker" || given["zookeeper.connect"] != "" {
		return nil
	}
	if !values.IsSet("offsets.topic.replication.factor") {
		given["offsets.topic.replication.factor"] = "1"
	}
	if !values.IsSet("listeners") {
		given["listeners"] = "PLAINTEXT://" + net.JoinHostPort(values.String("host.name"), values.String("port"))
		delete(given, "host.name")
		delete(given, "port")
	}
	addr, err := p.controllerAddr(values)
	given["controller.quorum.bootstrap.servers"] = addr
	return err
}

// controllerAddr is where a sole node's controller listens. If it has no listener, it is given one.
func (p *nodeProperties) controllerAddr(values settings.Values) (string, error) {
	prefix := strings.ToUpper(cmp.Or(values.String("controller.listener.names"), "CONTROLLER")) + "://"
	for _, listener := range values.List("listeners") {
		if strings.HasPrefix(strings.ToUpper(listener), prefix) {
			_, addr, _ := strings.Cut(listener, "://")
			if strings.HasPrefix(addr, ":") {
				addr = "127.0.0.1" + addr
			}
			return addr, nil
		}
	}
	// A taken address is kept: most likely this node is running already, and there it can be asked.
	addrs, err := pickQuorum(cmp.Or(values.String("log.dirs"), values.String("log.dir")), 1, func(string) bool { return true })
	if err != nil {
		return "", err
	}
	p.given["listeners"] += "," + prefix + addrs[0]
	p.picked = true
	return addrs[0], nil
}
