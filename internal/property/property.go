// Package property gives this module's rapid tests a fixed seed, and a failure the command that replays it.
package property

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"regexp"
	"runtime/debug"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// Size is how many cases each property of a package gets, and how many actions a case has on average.
// With no Steps, rapid's default holds.
type Size struct{ Checks, Steps int }

// Main runs a package's tests from its TestMain. Flags on the command line take the place of its defaults.
func Main(m *testing.M, size Size) {
	set("rapid.seed", "1")
	set("rapid.checks", fmt.Sprint(size.Checks))
	if size.Steps > 0 {
		set("rapid.steps", fmt.Sprint(size.Steps))
	}
	set("rapid.nofailfile", "true")
	flag.Parse()
	if value("rapid.seed") == "0" {
		// Rapid would pick one too, but not where Check can read it.
		set("rapid.seed", fmt.Sprint(rand.Uint64()))
	}
	os.Exit(m.Run())
}

// Check is rapid.Check. However t fails, its last line is the command that replays it.
func Check(t *testing.T, property func(*rapid.T)) {
	t.Helper()
	t.Cleanup(func() {
		if t.Failed() {
			t.Log("replay: " + replayCommand(t.Name()))
		}
	})
	rapid.Check(t, property)
}

func replayCommand(test string) string {
	build, _ := debug.ReadBuildInfo()
	pattern := "^" + strings.ReplaceAll(regexp.QuoteMeta(test), "/", "$/^") + "$"
	command := fmt.Sprintf("go test %s -run '%s'", strings.TrimSuffix(build.Path, ".test"), pattern)
	if testing.Short() {
		command += " -short"
	}
	for _, name := range []string{"rapid.seed", "rapid.checks", "rapid.steps"} {
		command += fmt.Sprintf(" -%s=%s", name, value(name))
	}
	return command
}

func value(name string) string { return flag.Lookup(name).Value.String() }

func set(name, value string) {
	if err := flag.Set(name, value); err != nil {
		panic(err)
	}
}
