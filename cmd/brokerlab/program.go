package main

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/brokerlab/brokerlab/scenarios"
)

// programFlags give the code of a service, which no file may name.
type programFlags struct {
	results string
	// guest has the arguments after --, with or without a package.
	guest scenarios.GuestSource
}

func (f *programFlags) declare(command *cobra.Command) {
	set := command.Flags()
	set.StringVar(&f.results, "results", "", "look for the ids of a service's inputs in what the shell `COMMAND` prints, which is an id for each time that it was done")
	set.StringVar(&f.guest.Package, "go", "", "build the main `PACKAGE` and run it inside the simulator, with the arguments after --")
	set.StringArrayVar(&f.guest.Env, "env", nil, "with --go, give it the variable `NAME[=VALUE]`; may be repeated")
	set.StringArrayVar(&f.guest.Files, "file", nil, "with --go, give it a copy of the file or folder `PATH`; may be repeated")
}

// beforeCommand checks the arguments that stand before --.
func beforeCommand(check cobra.PositionalArgs) cobra.PositionalArgs {
	return func(command *cobra.Command, args []string) error {
		if err := check(command, new(programFlags).split(command, args)); err != nil {
			return fmt.Errorf("%w; a service's command goes after --", err)
		}
		return nil
	}
}

// split keeps what follows --, and returns the rest.
func (f *programFlags) split(command *cobra.Command, args []string) []string {
	if dash := command.ArgsLenAtDash(); dash >= 0 {
		args, f.guest.Args = args[:dash], args[dash:]
	}
	return args
}

func (f programFlags) isGuest() bool { return f.guest.Package != "" }

// program has an empty Guest until build fills that in, so that bad input need not wait for the compiler.
func (f programFlags) program() (program scenarios.Program, err error) {
	if f.results != "" {
		program.Results = scenarios.ResultsCommand(f.results)
	}
	if f.isGuest() {
		program.Guest = new(scenarios.Guest)
	} else if program.Command = f.guest.Args; len(f.guest.Env)+len(f.guest.Files) > 0 {
		err = errors.New("--env and --file need --go; a command sees your own variables and files")
	}
	return program, err
}

func (f programFlags) build(command *cobra.Command, program scenarios.Program) error {
	if !f.isGuest() {
		return nil
	}
	command.PrintErrf("Building %s.\n", f.guest.Package)
	built, err := scenarios.BuildGuest(command.Context(), f.guest)
	if errors.Is(err, scenarios.ErrNotForGuests) {
		err = fmt.Errorf("%w\nRun it in real time instead: go build -o service %s, and then in place of --go: -- %s",
			err, f.guest.Package, strings.Join(append([]string{"./service"}, f.guest.Args...), " "))
	}
	if err != nil {
		return badInput(err)
	}
	*program.Guest = *built
	return nil
}

// words is what gives run the same program.
func (f programFlags) words() (words []string) {
	add := func(flag string, values ...string) {
		for _, value := range values {
			if value != "" {
				words = append(words, flag, value)
			}
		}
	}
	add("--results", f.results)
	add("--go", f.guest.Package)
	add("--env", f.guest.Env...)
	if add("--file", f.guest.Files...); len(f.guest.Args) == 0 {
		return words
	}
	return append(append(words, "--"), f.guest.Args...)
}
