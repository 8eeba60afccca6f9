package main

import (
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/brokerlab/brokerlab/cmd/brokerlab/internal/connect"
)

// maxPlanBytes bounds a JSON or CSV file of partitions.
const maxPlanBytes = 64 << 20

// flagsByAction gives each action of a command the flags that go with it.
type flagsByAction map[string][]string

// chosen returns the one action that was asked for, and refuses flags that belong only to others.
func (f flagsByAction) chosen(command *cobra.Command) (string, error) {
	actions := slices.Sorted(maps.Keys(f))
	action, err := soleFlag(command, "the command", actions...)
	if err != nil {
		return "", err
	}
	for _, other := range actions {
		for _, flag := range f[other] {
			if command.Flags().Changed(flag) && !slices.Contains(f[action], flag) {
				return "", connect.Invalidf("--%s can't be used with --%s", flag, action)
			}
		}
	}
	return action, nil
}

// soleFlag returns which of the flags was given, and insists on exactly one.
func soleFlag(command *cobra.Command, subject string, flags ...string) (string, error) {
	given := slices.DeleteFunc(slices.Clone(flags), func(flag string) bool {
		return !command.Flags().Changed(flag) || command.Flag(flag).Value.Type() == "bool" && command.Flag(flag).Value.String() == "false"
	})
	switch {
	case len(given) == 1:
		return given[0], nil
	case len(flags) == 1:
		return "", connect.Invalidf("%s needs --%s", subject, flags[0])
	default:
		return "", connect.Invalidf("%s needs exactly one of --%s", subject, strings.Join(flags, ", --"))
	}
}

// parsePlanFile reads the file that a required flag names.
func parsePlanFile[T any](command *cobra.Command, flag string, parse func([]byte) (T, error)) (parsed T, err error) {
	path := command.Flag(flag).Value.String()
	if path == "" {
		return parsed, connect.Invalidf("name a file with --%s", flag)
	}
	file, err := os.Open(path)
	if err != nil {
		return parsed, connect.Invalidf("--%s: %w", flag, err)
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(file, maxPlanBytes+1))
	if len(text) > maxPlanBytes {
		err = fmt.Errorf("larger than the limit of %d MiB", maxPlanBytes>>20)
	}
	if err == nil {
		parsed, err = parse(text)
	}
	if err != nil {
		return parsed, connect.Invalidf("%s: %w", path, err)
	}
	return parsed, nil
}

// operationFailed marks an error, if there is one, as a cluster's failure to do what it was asked.
func operationFailed(err error) error {
	if err == nil {
		return nil
	}
	return &exitError{exitFail, fmt.Errorf("Error: %w", err)}
}
