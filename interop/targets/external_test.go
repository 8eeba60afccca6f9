package targets

import (
	"slices"
	"strings"
	"testing"

	"github.com/brokerlab/brokerlab/checkers/history"
	"github.com/brokerlab/brokerlab/internal/event"
)

func TestARunOnAnExternalClusterLeavesItAsItWas(t *testing.T) {
	t.Parallel()
	c := startUserCluster(t)
	before := c.awaitState(t, "leader 7 of [1001 7 0]\nend 20, committed 12")
	start := func(t *testing.T, kill string, args ...string) *run {
		return startRun(t, c.env, "borrowed", append(args, "--target", "external", "--bootstrap-server", c.addrs[1],
			"--command", "kill="+kill, "--command", "start="+startCommand)...)
	}
	killed := "killed broker-0 at " + c.addrs[0]
	restarted := func(t *testing.T, starts int) {
		await(t, "the broker to serve again", func() bool { return c.starts(0) >= starts })
		if got := len(processesIn(t, c.dir)); got != len(userIDs) {
			t.Errorf("%d brokers run", got)
		}
	}

	t.Run("a whole run", func(t *testing.T) {
		r := start(t, killCommand, "--topic-prefix", "drill.")
		if kinds := r.passes("external"); len(kinds) > 0 {
			t.Errorf("found %v", kinds)
		}
		if log := r.log("broker-0"); !strings.Contains(log, killed) {
			t.Errorf("the log lacks %q:\n%s", killed, log)
		}
		h := r.history()
		if name := h.Header.Topics[0].Name; !strings.HasPrefix(name, "drill.") || h.Header.Topics[0].Config["min.insync.replicas"] != "2" {
			t.Errorf("the run used %+v", h.Header.Topics)
		}
		if h.Header.Config["eligible.leader.replicas.version"] == "0" {
			t.Error("the run takes the cluster to have no eligible leader replicas")
		}
		elected := func(e history.Entry) bool {
			change, ok := e.Event.(event.PartitionChanged)
			return ok && change.Topic == h.Header.Topics[0].Name && change.Partition == 1 && change.Leader == 1001
		}
		if lastEpoch(h, 0) == 0 || !slices.ContainsFunc(h.Entries(), elected) {
			t.Error("the kill, or else the election, moved no leader of the run's own topic")
		}
		restarted(t, 2)
		c.awaitState(t, before)
	})

	// These two end with the broker down and a member in the group.
	longKill := []string{"--set", "duration=10m", "--set", "faults=[{at: 1s, kill: broker-1}]"}
	t.Run("Ctrl-C", func(t *testing.T) {
		starts := c.starts(0)
		r := start(t, killCommand, longKill...)
		r.interruptOnce("the kill", func() bool { return strings.Contains(r.log("broker-0"), killed) })
		restarted(t, starts+1)
		c.awaitState(t, before)
	})
	t.Run("a command that fails half-way", func(t *testing.T) {
		starts := c.starts(0)
		r := start(t, killCommand+"; exit 4", append(longKill, "--set", "consumers.config.group.protocol=consumer")...)
		r.endsWith(3)
		r.Await("the kill command failed on broker-0: exit status 4")
		r.Await(killed)
		restarted(t, starts+1)
		c.awaitState(t, before)
	})

	t.Run("what the cluster lacks", func(t *testing.T) {
		for set, want := range map[string]string{
			"cluster.config.broker.session.timeout.ms=2500": "broker.session.timeout.ms=2500 (it has 6000)",
			"cluster.brokers=4":                             "cluster.brokers is 4, and it has 3 running",
		} {
			r := start(t, killCommand, "--set", set)
			r.endsWith(2)
			r.Await(want)
		}
	})
}
