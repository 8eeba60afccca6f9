package shards

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/brokerlab/brokerlab/cluster/servetest"
	"github.com/brokerlab/brokerlab/interop/harness"
)

const checkout = "../.."

func TestMain(m *testing.M) { harness.Main(m) }

func shipped(t *testing.T, name string) string {
	t.Helper()
	return readFile(t, checkout, "packaging", "campaign", name)
}

func readFile(t *testing.T, path ...string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(path...))
	servetest.Must(t, err)
	return string(text)
}

// spoiled is a text with a mistake in it.
func spoiled(t *testing.T, text, right, wrong string) string {
	t.Helper()
	if !strings.Contains(text, right) {
		t.Fatalf("there is no %q to spoil", right)
	}
	return strings.Replace(text, right, wrong, 1)
}

// ended is how a program ended.
type ended struct {
	status         int
	stdout, stderr string
}

// runIn runs a program with brokerlab on its PATH. A later entry of env overrides an earlier one.
func runIn(t *testing.T, dir string, env []string, args ...string) ended {
	t.Helper()
	command := exec.CommandContext(t.Context(), args[0], args[1:]...)
	var stdout, stderr strings.Builder
	command.Dir, command.Stdout, command.Stderr = dir, &stdout, &stderr
	command.Env = append(append(command.Environ(), "PATH="+filepath.Dir(harness.Brokerlab().Path)+":"+os.Getenv("PATH")), env...)
	err := command.Run()
	if _, exited := errors.AsType[*exec.ExitError](err); !exited {
		servetest.Must(t, err)
	}
	return ended{command.ProcessState.ExitCode(), stdout.String(), stderr.String()}
}

var wallTimes = regexp.MustCompile(`(in|and|after) [\d.]+ s\b|\d+ seeds a minute|"(wall|after)_seconds": ?[\d.e-]+| time="[\d.]+"`)

func wantSameButForTimes(t *testing.T, what, merged, single string) {
	t.Helper()
	if merged, single = wallTimes.ReplaceAllString(merged, ""), wallTimes.ReplaceAllString(single, ""); merged != single {
		t.Errorf("%s of the merge is\n%s\nand that of the single campaign is\n%s", what, merged, single)
	}
}

// campaign is a small one, which takes the place of the one in a shipped file.
type campaign struct {
	// scenario is empty for the file's own.
	scenario, seeds string
	status          int
}

func smallCampaigns(t *testing.T) map[string]campaign {
	unsafe := filepath.Join(t.TempDir(), "unsafe.yaml")
	servetest.Must(t, os.WriteFile(unsafe, []byte(`
duration: 3s
cluster: {brokers: 2, config: {broker.session.timeout.ms: 600, broker.heartbeat.interval.ms: 200}}
topics: [{name: orders}]
producers: [{rate: 20, config: {acks: 1, enable.idempotence: false, request.timeout.ms: 300}}]`), 0o644))
	return map[string]campaign{"pass": {"", "4", 0}, "findings": {unsafe, "12", 1}}
}

// over is a file's variables, with the campaign's in their place.
func (c campaign) over(env []string) []string {
	if env = append(env[:len(env):len(env)], "SEEDS="+c.seeds); c.scenario != "" {
		env = append(env, "SCENARIO="+c.scenario)
	}
	return env
}

// wantMerged compares a merge that wrote in out with the campaign as one search.
func (c campaign) wantMerged(t *testing.T, merged ended, env []string, out string) {
	t.Helper()
	single := runIn(t, t.TempDir(), c.over(env), "sh", "-c", `brokerlab explore "$SCENARIO" --seeds "$SEEDS" --out `+out)
	if merged.status != c.status || single.status != c.status {
		t.Fatalf("want status %d of the merge, %+v, and of the single campaign, %+v", c.status, merged, single)
	}
	wantSameButForTimes(t, "the summary", merged.stdout, single.stdout)
}
