// Package external lets a scenario run on a cluster that the user owns. It finds out what the cluster is, fits the
// scenario to it under a prefix, runs the user's commands for faults, and removes what the run created.
package external

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/brokerlab/brokerlab/internal/suggest"
)

const (
	verbKill    = "kill"
	verbStart   = "start"
	verbStop    = "stop"
	verbPause   = "pause"
	verbCorrupt = "corrupt"
	undoPrefix  = "undo-"
)

var (
	// downVerbs end a broker's process, and start undoes them.
	downVerbs = []string{verbKill, verbStop, "power-loss", "wipe"}
	// stateVerbs are each undone by a command of their own.
	stateVerbs = []string{verbPause, "isolate", "delay", "disk-full", "disk-slow", "clock-jump"}
)

// Commands holds the user's shell command for each VERB and undo-VERB.
type Commands map[string]string

// undoOf names the command that undoes a verb. It is empty for one that is never undone.
func undoOf(verb string) string {
	switch {
	case slices.Contains(downVerbs, verb):
		return verbStart
	case slices.Contains(stateVerbs, verb):
		return undoPrefix + verb
	}
	return ""
}

func commandNames() []string {
	names := slices.Concat(downVerbs, []string{verbStart, verbCorrupt})
	for _, verb := range stateVerbs {
		names = append(names, verb, undoOf(verb))
	}
	return names
}

// check refuses a command that no fault would run, and one whose fault could not be undone.
func (c Commands) check() error {
	for _, name := range slices.Sorted(maps.Keys(c)) {
		undo := undoOf(name)
		switch verb := strings.TrimPrefix(name, undoPrefix); {
		case verb != name && slices.Contains(downVerbs, verb):
			return fmt.Errorf("--command %s: %s is undone by the command for %s", name, verb, verbStart)
		case !slices.Contains(commandNames(), name):
			hint := suggest.Hint(name, commandNames())
			if hint == "" {
				hint = "; the names are " + strings.Join(commandNames(), ", ")
			}
			return fmt.Errorf("--command: there is no command %.60q%s", name, hint)
		case strings.TrimSpace(c[name]) == "":
			return fmt.Errorf("--command %s is empty", name)
		case undo != "" && c[undo] == "":
			return fmt.Errorf("--command %s needs --command %s='...' too, so that the fault can be undone", name, undo)
		}
	}
	return nil
}
