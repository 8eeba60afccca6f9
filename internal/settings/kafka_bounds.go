package settings

import (
	"maps"
	"slices"
	"strconv"
	"strings"
)

// kafkaWouldNeed lists the lines, as NAME=VALUE, without which Apache Kafka would refuse to start with settings that
// do no harm here. It follows KafkaConfig.validateValues, GroupCoordinatorConfig and ShareGroupConfig. Where it can, it
// moves a bound, and leaves the value that was asked for.
func kafkaWouldNeed(given map[string]string) (lines []string) {
	m := mending{Broker.Values(map[string]string{})}
	maps.Copy(m.given, given)
	m.groupBounds()
	m.lower("replica.fetch.wait.max.ms", min(m.Int64("replica.socket.timeout.ms"), m.Int64("replica.lag.time.max.ms")))
	if m.Int("log.cleaner.threads") == 0 {
		m.given["log.cleaner.threads"], m.given["log.cleaner.enable"] = "1", "false"
	}
	m.raise("log.cleaner.dedupe.buffer.size", m.Int64("log.cleaner.threads")*(1<<20+1))
	if m.Int64("queued.max.request.bytes") > 0 {
		m.raise("queued.max.request.bytes", m.Int64("socket.request.max.bytes"))
	}
	if m.Int64("connections.max.idle.ms") >= 0 {
		m.raise("connections.max.idle.ms", 1)
		m.lower("connection.failed.authentication.delay.ms", m.Int64("connections.max.idle.ms")-1)
	}
	if protocols := m.List("group.coordinator.rebalance.protocols"); !slices.Contains(protocols, "classic") {
		m.given["group.coordinator.rebalance.protocols"] = strings.Join(append(protocols, "classic"), ",")
	}
	for _, name := range slices.Sorted(maps.Keys(m.given)) {
		if m.given[name] != given[name] {
			lines = append(lines, name+"="+m.given[name])
		}
	}
	return lines
}

// mending is a copy of a broker's settings, on its way to what Kafka accepts.
type mending struct{ Values }

// groupBounds widens the bounds of each setting for groups until the broker's own value lies within.
func (m mending) groupBounds() {
	for _, kind := range groupKinds {
		m.lower("group."+kind+".heartbeat.interval.ms", m.Int64("group."+kind+".session.timeout.ms")-1)
	}
	for _, name := range Group.names {
		if least, ok := boundOf(name, "min"); ok {
			m.lower(least, m.Int64("group."+name))
		}
		if most, ok := boundOf(name, "max"); ok {
			m.raise(most, m.Int64("group."+name))
		}
	}
	m.raise("group.share.max.share.sessions", m.Int64("group.share.max.size"))
}

func (m mending) lower(name string, most int64) {
	if m.Int64(name) > most {
		m.given[name] = strconv.FormatInt(most, 10)
	}
}

func (m mending) raise(name string, least int64) {
	if m.Int64(name) < least {
		m.given[name] = strconv.FormatInt(least, 10)
	}
}
