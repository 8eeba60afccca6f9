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

// groupBounds widens each group.KIND.min.X and group.KIND.max.X until group.KIND.X, or group.KIND.num.X, lies within.
func (m mending) groupBounds() {
	for _, kind := range []string{"group.consumer.", "group.share.", "group.streams."} {
		m.lower(kind+"heartbeat.interval.ms", m.Int64(kind+"session.timeout.ms")-1)
		for _, name := range Broker.names {
			rest, ofKind := strings.CutPrefix(name, kind)
			if !ofKind {
				continue
			}
			rest = strings.TrimPrefix(rest, "num.")
			if least, ok := Broker.Lookup(kind + "min." + rest); ok {
				m.lower(least.Name, m.Int64(name))
			}
			if most, ok := Broker.Lookup(kind + "max." + rest); ok {
				m.raise(most.Name, m.Int64(name))
			}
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
