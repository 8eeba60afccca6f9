package permit_test

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/brokerlab/brokerlab/checkers"
	"github.com/brokerlab/brokerlab/checkers/history"
	"github.com/brokerlab/brokerlab/checkers/internal/facts"
	"github.com/brokerlab/brokerlab/checkers/internal/permit"
	"github.com/brokerlab/brokerlab/internal/event"
	"github.com/brokerlab/brokerlab/internal/settings"
)

// documented reads the table of sources, by the name of each permit, and the texts that give their rules and their meanings.
func documented(t *testing.T) (sources map[string]string, rules, meanings string) {
	t.Helper()
	text, err := os.ReadFile("../../../docs/internals/checkers.md")
	reference, referenceErr := os.ReadFile("../../../docs/reference/permits.md")
	if err := errors.Join(err, referenceErr); err != nil {
		t.Fatal(err)
	}
	rules, table, _ := strings.Cut(string(text), "| Source | Of |\n|---|---|\n")
	table, _, _ = strings.Cut(table, "\n\n")
	sources = map[string]string{}
	for row := range strings.Lines(table) {
		cells := strings.Split(strings.ReplaceAll(row, "`", ""), " | ")
		for name := range strings.SplitSeq(strings.TrimRight(cells[1], " |\n"), ", ") {
			sources[name] = strings.TrimPrefix(cells[0], "| ")
		}
	}
	return sources, rules, string(reference)
}

// everyCure is a run in which each cure finds what it needs.
func everyCure() (*facts.Run, permit.Case) {
	g := newGroup("max.poll.interval.ms=1000").own("ann", 1).fetch("ann", 0, "a")
	g.fault("pause").last().Fault.Nodes = []string{"ann"}
	g.idle(20).event(event.MemberRemoved{Group: "billing", ClientID: "ann"})
	g.fault("pause").last().Fault.Phase = history.Undone
	run := facts.Index(g.finish("ann", 0, "a").history())
	return run, permit.Case{Partition: permit.New(run).For(orders), From: 5 * time.Millisecond, To: run.End, Group: run.Group("billing"), Actors: []string{"ann"}}
}

func TestEveryPermitHasItsSourceItsRuleAndAValidCure(t *testing.T) {
	catalogs := map[permit.Scope]*settings.Catalog{
		permit.ClusterScope: settings.Broker, permit.TopicScope: settings.Topic, permit.ProducerScope: settings.Producer, permit.ConsumerScope: settings.Consumer,
	}
	sources, rules, meanings := documented(t)
	run, c := everyCure()
	if len(sources) != len(permit.All()) {
		t.Errorf("the docs give the sources of %d permits, and there are %d", len(sources), len(permit.All()))
	}
	for _, p := range permit.All() {
		if sources[p.Name] != p.Source || !strings.Contains(rules, "`"+p.Name+"`") || !strings.Contains(meanings, "`"+p.Name+"`") {
			t.Errorf("%s, from %s, lacks its rule or its meaning in the docs, or has the source %q there", p.Name, p.Source, sources[p.Name])
		}
		if scenario, wasRun := strings.CutPrefix(p.Source, "run: "); wasRun {
			if _, err := os.Stat("../../../scenarios/library/" + scenario + ".yaml"); err != nil {
				t.Errorf("%s: %v", p.Name, err)
			}
		}
		for _, where := range []event.TopicPartition{orders, offsetsPartition, run.CoordinatorOf("shop")} {
			cure := permit.Grant{Permit: p, Where: where}.Cure(c)
			if (cure.Text == "" || p.Name == "enable.auto.commit=true") != (len(cure.Settings) == 0) {
				t.Errorf("%s in %s has the cure %+v", p.Name, where.Name(), cure)
			}
			for _, s := range cure.Settings {
				if err := catalogs[s.Scope].Check(s.Name, s.Value); err != nil || (s.Scope == permit.TopicScope) != (s.Topic == "orders") {
					t.Errorf("%s in %s is cured by %+v: %v", p.Name, where.Name(), s, err)
				}
			}
		}
	}
}

func TestACureFitsItsCase(t *testing.T) {
	crashed := func(verb, settings string) *story {
		return newStory().cluster(settings).write(0, "a").fault(verb, 1, 2, 3).elect(1, event.ElectedLastKnown, 0).final(0, "")
	}
	alone := func(s *story) *story { return s.write(0, "a").elect(2, isr, 0).final(0, "") }
	unreplicated := acksOne()
	unreplicated.event(event.PartitionChanged{TopicPartition: orders, Leader: 1, Replicas: []int32{1}, ISR: []int32{1}})
	spared := newStory().cluster("min.insync.replicas=1").inSync(1).write(0, "a").fault("power-loss", 1).returns(1).elect(1, isr, 0).final(0, "")
	for s, want := range map[*story]string{
		alone(acksOne()): "[acks=all on producers]",
		alone(acksOne().cluster("min.insync.replicas=1")): "[acks=all on producers min.insync.replicas=2 on orders]",
		alone(acksOne().cluster(uncleanOn)):               "[acks=all on producers unclean.leader.election.enable=false on orders]",
		spared:                                            "[min.insync.replicas=2 on orders]",
		crashed("power-loss", ""):                         "[flush.messages=1 on orders]",
		crashed("power-loss", "min.insync.replicas=3"):    "[flush.messages=1 on orders]",
		crashed("wipe", ""):                               "[]",
		alone(unreplicated):                               "[]",
	} {
		a := s.check(t).Anomalies[0]
		if got := fmt.Sprint(a.Cure.Settings); got != want || a.Kind != checkers.LostWrite || a.Cure.Text == "" {
			t.Errorf("%s by %q: got %s, want %s", a.Kind, a.PermittedBy, got, want)
		}
	}
}
