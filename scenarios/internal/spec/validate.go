package spec

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/brokerlab/brokerlab/checkers"
	"github.com/brokerlab/brokerlab/cluster"
	"github.com/brokerlab/brokerlab/internal/bugs"
	"github.com/brokerlab/brokerlab/internal/fault"
	"github.com/brokerlab/brokerlab/internal/settings"
	"github.com/brokerlab/brokerlab/internal/suggest"
)

// path is the keys and list indexes that lead to a value.
type path []string

func (p path) to(key string) path   { return append(slices.Clip(p), key) }
func (p path) index(index int) path { return p.to(strconv.Itoa(index)) }

type problem struct {
	path path
	text string
}

// Validate reports what is wrong with a scenario, each mistake after its PATH.
func Validate(s *Scenario) error {
	var errs []error
	for _, p := range problemsOf(s) {
		errs = append(errs, fmt.Errorf("%s: %s", strings.Join(p.path, "."), p.text))
	}
	return errors.Join(errs...)
}

type validator struct {
	Scenario
	// partitions holds the size of each topic, by name.
	partitions  map[string]int
	clientNames []string
	problems    []problem
}

func newValidator(s *Scenario) *validator {
	return &validator{Scenario: WithDefaults(*s), partitions: map[string]int{}}
}

func problemsOf(s *Scenario) []problem {
	v := newValidator(s)
	return v.inStages(v.world, v.someTopic, v.topics, v.clients, v.pipelines, v.services, v.zones, v.settingsFit, v.access, v.faults, v.expectations, v.totals)
}

// inStages stops after a stage that finds any problem, since each takes those before it to be sound.
func (v *validator) inStages(stages ...func()) []problem {
	for _, stage := range stages {
		if stage(); len(v.problems) > 0 {
			break
		}
	}
	return v.problems
}

func (v *validator) refuse(p path, format string, args ...any) {
	if len(v.problems) < maxProblems {
		v.problems = append(v.problems, problem{p, fmt.Sprintf(format, args...)})
	}
}

// check refuses p if err is not nil, and reports whether it was.
func (v *validator) check(p path, err error) (ok bool) {
	if err != nil {
		v.refuse(p, "%v", err)
	}
	return err == nil
}

func within[T int | time.Duration](v *validator, p path, value, low, high T) (ok bool) {
	if ok = low <= value && value <= high; !ok {
		v.refuse(p, "%s must be from %v to %v, not %v", p[len(p)-1], low, high, value)
	}
	return ok
}

// config checks each setting under p by itself, and reports whether nothing at all has been refused so far.
func (v *validator) config(p path, catalog *settings.Catalog, config Config) (ok bool) {
	for _, name := range slices.Sorted(maps.Keys(config)) {
		if len(v.problems) < maxProblems {
			v.check(p.to("config").to(name), catalog.Check(name, config[name]))
		}
	}
	return len(v.problems) == 0
}

func (v *validator) world() {
	within(v, path{"duration"}, v.Duration, time.Millisecond, maxTime)
	within(v, path{"max-steps"}, v.MaxSteps, 0, math.MaxInt)
	within(v, path{"cluster", "brokers"}, v.Cluster.Brokers, 1, fault.MaxBrokers)
	within(v, path{"cluster", "controllers"}, v.Cluster.Controllers, 0, cluster.MaxControllers)
	_, err := bugs.Parse(v.Cluster.Bugs...)
	v.check(path{"cluster", "bugs"}, err)
	within(v, path{"warm-up"}, v.WarmUp, 0, maxTime)
	v.costs()
	within(v, path{"budget", "brokers"}, v.Budget.Brokers, 0, math.MaxInt)
	within(v, path{"budget", "zones"}, v.Budget.Zones, 0, math.MaxInt)
	v.link(path{"network"}, v.Network.WithinZones())
	v.link(path{"network", "between-zones"}, v.Network.BetweenZones)
	v.objectives(nil, v.Objectives)
	within(v, path{"disk", "writeback"}, v.Disk.Writeback, 0, maxTime)
	if ways := []string{HealAll, HealMajority}; v.Heal != "" && !slices.Contains(ways, v.Heal) {
		v.refuse(path{"heal"}, "heal must be %s or %s, not %.60q", HealAll, HealMajority, v.Heal)
	}
	v.nodeConfig(path{"cluster"}, v.Cluster.Config)
	if len(v.problems) == 0 && v.check(path{"cluster", "ids"}, cluster.Spec{Brokers: v.Cluster.Brokers, IDs: ClusterSpec(v.Scenario).IDs}.Check()) {
		v.nodes()
	}
}

func (v *validator) link(p path, l Link) {
	within(v, p.to("latency"), l.Latency, 0, maxLatency)
	if l.Jitter != nil {
		within(v, p.to("jitter"), *l.Jitter, 0, maxLatency)
	}
	if l.Bandwidth < 0 {
		v.refuse(p.to("bandwidth"), "bandwidth cannot be negative")
	}
}

// objectives checks those of whatever is at p.
func (v *validator) objectives(p path, o Objectives) {
	if o != (Objectives{}) && len(v.Services) > 0 && len(v.Producers)+len(v.Consumers)+len(v.Pipelines) == 0 {
		v.refuse(p.to("objectives"), "objectives measure the lab's own producers and consumers, and not a service, so these could never be missed")
	}
	for field, limit := range reflect.ValueOf(o).Fields() {
		if !limit.IsNil() && limit.Elem().Int() < 0 {
			v.refuse(p.to("objectives").to(keyOf(field)), "%s is an upper limit, and cannot be negative", keyOf(field))
		}
	}
}

func (v *validator) nodeConfig(p path, config Config) {
	for _, name := range slices.Sorted(maps.Keys(config)) {
		v.check(p.to("config").to(name), cluster.CheckSetting(name))
	}
	v.config(p, settings.Broker, config)
}

func (v *validator) nodes() {
	nodes := ClusterSpec(v.Scenario)
	var names []string
	for _, server := range append(nodes.Servers(), nodes.AddedBrokers(v.Faults)...) {
		names = append(names, server.Name)
	}
	for _, name := range slices.Sorted(maps.Keys(v.Cluster.Nodes)) {
		p := path{"cluster", "nodes", name}
		if v.nodeConfig(p, v.Cluster.Nodes[name].Config); !slices.Contains(names, name) {
			v.refuse(p, "there is no node %.60q%s", name, suggest.Hint(name, names))
		}
	}
	if len(v.problems) == 0 {
		v.check(path{"cluster", "config"}, nodes.CheckConfig(true))
	}
}

func (v *validator) expectations() {
	var kinds []string
	for _, kind := range checkers.Kinds() {
		kinds = append(kinds, string(kind))
	}
	check := func(key string, names []string) {
		for i, name := range names {
			if !slices.Contains(kinds, name) {
				v.refuse(path{key}.index(i), "unknown anomaly %.60q%s", name, suggest.Hint(name, kinds))
			}
		}
	}
	check("expect", v.Expect)
	check("allow", v.Allow)
}
