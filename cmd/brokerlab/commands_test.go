package main

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
)

var shellWord = regexp.MustCompile(`'[^']*'|\S+`)

// calls are the arguments of each brokerlab in some lines of shell.
func calls(script string) (all [][]string) {
	for line := range strings.Lines(script) {
		words := shellWord.FindAllString(line, -1)
		for at := slices.Index(words, "brokerlab"); at >= 0; at = slices.Index(words, "brokerlab") {
			var args []string
			for words = words[at+1:]; len(words) > 0 && !slices.Contains([]string{">", "<", "|", "&&"}, words[0]); words = words[1:] {
				args = append(args, strings.Trim(words[0], "'"))
			}
			all = append(all, args)
		}
	}
	return all
}

// called parses each call in a script without running it, and returns the commands that they reach.
func called(t *testing.T, script string) (commands []*cobra.Command) {
	t.Helper()
	for _, args := range calls(script) {
		command, rest, err := rootCommand().Find(args)
		if err != nil {
			t.Fatalf("%q: %v", args, err)
		}
		command.Run, command.PreRunE, command.RunE = nil, nil, func(*cobra.Command, []string) error { return nil }
		command.Root().SetArgs(args)
		if err := command.Root().Execute(); err != nil {
			t.Errorf("%s does not take %q: %v", command.CommandPath(), rest, err)
		}
		commands = append(commands, command)
	}
	return commands
}

func TestEveryCommandHasAJobAndAnExampleThatParses(t *testing.T) {
	for _, top := range rootCommand().Commands() {
		if top.GroupID == "" {
			t.Errorf("%s is in no group", top.CommandPath())
		}
		for _, command := range append([]*cobra.Command{top}, top.Commands()...) {
			if !slices.ContainsFunc(called(t, command.Example), func(c *cobra.Command) bool { return c.CommandPath() == command.CommandPath() }) {
				t.Errorf("%s has no example of itself", command.CommandPath())
			}
		}
	}
}

func TestTheHelpShowsAnExampleOfEachJob(t *testing.T) {
	help, _ := exits(t, exitPass, "--help")
	var shown []string
	for _, command := range called(t, strings.Join(regexp.MustCompile(`(?m)^  \$ .*`).FindAllString(help, -1), "\n")) {
		shown = append(shown, command.GroupID)
	}
	for _, group := range rootCommand().Groups() {
		if !slices.Contains(shown, group.ID) {
			t.Errorf("the help has no example of %q:\n%s", group.ID, help)
		}
	}
}
