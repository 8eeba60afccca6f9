package gallery

import (
	"encoding/json"
	"errors"
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/brokerlab/brokerlab/cluster/servetest"
	"github.com/brokerlab/brokerlab/interop/harness"
)

var (
	whole     = flag.Bool("whole", false, "test every service five times, and each mended twin for five minutes")
	tries     = flag.Int("tries", 5, "with -whole, search so many times for each bug")
	twinSeeds = flag.String("twin-seeds", "1000", "with -whole, search each twin that is a guest for so many seeds")
	twinFor   = flag.String("twin-for", "5m", "with -whole, search each twin for this long")
)

func TestMain(m *testing.M) { harness.Main(m) }

type service struct {
	name, flags string
	command     func(t *testing.T, name string) []string
	// cause names its bug. It is empty if it has none.
	cause string
	// inCI picks those that are tested without -whole.
	inCI bool
}

const (
	pipeline    = "--reads orders --writes invoices"
	exactlyOnce = " --guarantee exactly-once"
)

var services = []service{
	{"enricher", pipeline, python, "commit-before-ack", true},
	{"resizer", "--reads orders", python, "commit-before-work", false},
	{"ledger", "--reads orders" + exactlyOnce, python, "commit-before-work", false},
	{"shop", "--writes orders", python, "skipped-sequence", false},
	{"mailer", pipeline, node, "ignored-delivery-error", false},
	{"Billing", pipeline + exactlyOnce, java("{instance}"), "offsets-outside-transaction", false},
	{"Streams", pipeline + exactlyOnce, java("{dir}/{instance}"), "", false},
	{"shipper", pipeline, golang, "dropped-on-revocation", false},
	{"payer", pipeline + exactlyOnce, golang, "resent-by-service", true},
	{"notifier", pipeline, golang, "no-recovery", false},
	{"forwarder", pipeline, golang, "commit-before-ack", false},
}

func python(_ *testing.T, name string) []string {
	return harness.Python(filepath.Join("services", name+".py"))("{brokers}").Args
}

func node(_ *testing.T, name string) []string {
	return harness.Node(filepath.Join("services", name+".js"))("{brokers}").Args
}

func golang(t *testing.T, name string) []string {
	return harness.Go(t, "./services/"+name)("{brokers}").Args
}

func java(arg string) func(*testing.T, string) []string {
	return func(t *testing.T, name string) []string {
		classes := t.TempDir()
		harness.RunToolchain(t, ".", nil, "javac", "-cp", filepath.Join(harness.Jars(), "*"), "-d", classes, filepath.Join("services", name+".java"))
		command := harness.Java(name)("{brokers}", arg).Args
		command[slices.Index(command, "-cp")+1] += string(os.PathListSeparator) + classes
		return command
	}
}

type result struct {
	Verdict       string
	Seeds, Inputs int
	WallSeconds   float64 `json:"wall_seconds"`
	Troubles      []struct{ Reason string }
	Findings      []struct {
		Name                   string
		AfterSeconds           float64 `json:"after_seconds"`
		Faults, Showed, Played int
		Anomaly                struct{ Cause, Blame, Explanation string }
	}
}

// test runs brokerlab test, and holds its exit status to its verdict.
func (s service) test(t *testing.T, out string, command []string, flags ...string) (r result) {
	t.Helper()
	args := slices.Concat([]string{"test", "--json", "--out", out}, strings.Fields(s.flags), flags)
	if s.name == "ledger" {
		args = append(args, "--results", strings.Join(python(t, s.name), " ")+" --results")
	}
	var said strings.Builder
	if command[0] != "--go" {
		args = append(args, "--")
	}
	lab := harness.Brokerlab(append(args, command...)...)
	lab.Stderr = &said
	printed, err := lab.Output()
	if _, exited := errors.AsType[*exec.ExitError](err); err != nil && !exited || json.Unmarshal(printed, &r) != nil {
		t.Fatalf("%v\n%s", err, &said)
	}
	if status := lab.ProcessState.ExitCode(); status != map[string]int{"pass": 0, "fail": 1, "unknown": 3}[r.Verdict] {
		t.Errorf("the verdict is %s, and the exit status %d", r.Verdict, status)
	}
	return r
}

func each(t *testing.T, test func(*testing.T, service)) {
	for _, s := range services {
		if *whole || s.inCI {
			t.Run(s.name, func(t *testing.T) { test(t, s) })
		}
	}
}

// TestEachBugIsFound logs how long each search took, and leaves the judging of that to whoever knows the machine.
func TestEachBugIsFound(t *testing.T) {
	each(t, func(t *testing.T, s service) {
		if s.cause == "" {
			t.Skip("it has no bug")
		}
		command, found, count, flags := s.command(t, s.name), 0, 1, []string{"--for", "3m"}
		if *whole {
			count, flags = *tries, []string{"--no-shrink"}
		}
		for range count {
			out := t.TempDir()
			r := s.test(t, out, command, flags...)
			for _, f := range r.Findings {
				t.Logf("%s after %.1f s, and again in %d of %d plays: %s", f.Anomaly.Cause, f.AfterSeconds, f.Showed, f.Played, f.Anomaly.Explanation)
				_, err := os.Stat(filepath.Join(out, f.Name+".yaml"))
				if servetest.Must(t, err); f.Anomaly.Cause == s.cause {
					found++
				}
			}
		}
		if found < count-count/5 {
			t.Errorf("%d of %d searches named %s", found, count, s.cause)
		}
	})
}

func TestABugIsFoundThroughTLS(t *testing.T) {
	s := services[slices.IndexFunc(services, func(s service) bool { return s.name == "enricher" })]
	r := s.test(t, t.TempDir(), s.command(t, s.name), "--secure", "--no-shrink", "--for", "3m")
	if len(r.Findings) == 0 || r.Findings[0].Anomaly.Cause != s.cause {
		t.Errorf("%+v", r)
	}
}

func TestEachTwinPasses(t *testing.T) {
	each(t, func(t *testing.T, s service) {
		flags := []string{"--seeds", "11"}
		if *whole {
			flags = []string{"--for", *twinFor, "--keep-going"}
		}
		r := s.test(t, t.TempDir(), append(s.command(t, s.name), "--mended"), flags...)
		t.Logf("%s: %d runs and %d inputs in %.0f s", r.Verdict, r.Seeds, r.Inputs, r.WallSeconds)
		for _, f := range r.Findings {
			if t.Log(f.Anomaly.Explanation); f.Anomaly.Blame != "client" {
				t.Fail()
			}
		}
		if len(r.Troubles) > 0 || r.Inputs == 0 {
			t.Errorf("%+v", r)
		}
	})
}

func TestEachGoBugIsFoundInTheSimulatorAndReplays(t *testing.T) {
	each(t, func(t *testing.T, s service) {
		if _, err := os.Stat(filepath.Join("services", s.name, "main.go")); err != nil {
			t.Skip("it is not in Go")
		}
		guest, out, seeds := []string{"--go", "./services/" + s.name, "--", "{brokers}"}, t.TempDir(), "12"
		r := s.test(t, out, guest, "--seeds", "100")
		if len(r.Findings) == 0 || r.Findings[0].Anomaly.Cause != s.cause || r.Findings[0].Faults > 3 {
			t.Fatalf("%+v", r)
		}
		t.Logf("found at seed %d, and shrunk to %d faults", r.Seeds, r.Findings[0].Faults)
		for range 2 {
			replay := harness.Brokerlab(append([]string{"run", filepath.Join(out, r.Findings[0].Name+".yaml"), "--out", t.TempDir()}, guest...)...)
			if said, _ := replay.CombinedOutput(); replay.ProcessState.ExitCode() != 1 || !strings.Contains(string(said), r.Findings[0].Anomaly.Explanation) {
				t.Errorf("its replay says:\n%s", said)
			}
		}
		if *whole {
			seeds = *twinSeeds
		}
		if twin := s.test(t, t.TempDir(), append(guest, "--mended"), "--seeds", seeds); twin.Verdict != "pass" {
			t.Errorf("its twin gives %+v", twin)
		}
	})
}
