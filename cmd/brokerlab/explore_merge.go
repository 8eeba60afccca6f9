package main

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/brokerlab/brokerlab/reports"
	"github.com/brokerlab/brokerlab/scenarios"
)

func mergeShards(command *cobra.Command, flags exploreFlags, dirs []string) error {
	shards, err := flags.readShards(command, dirs)
	if err != nil {
		return badInput(err)
	}
	var tested scenarios.TestResult
	if shards.AreOfTest() {
		if tested, err = shards.MergeTest(reports.Read); err != nil {
			return badInput(err)
		}
	}
	if err := checkOutAndJUnit(flags.save.Dir, flags.junit); err != nil {
		return badInput(err)
	}
	finish, err := scenarios.MarkUnfinished(flags.save.Dir)
	if err != nil {
		return err
	}
	for _, sentence := range shards.Shortfalls() {
		command.PrintErrln(printable(sentence))
	}
	if shards.AreOfTest() {
		words := []string{"--", "COMMAND"} // No record holds the real ones.
		if tested.Terms.GuestTrace != "" {
			words = []string{"--go", "PACKAGE", "--", "ARGUMENTS"}
		}
		return testOutput{flags.save.Dir, flags.junit, flags.json, words}.publish(command, tested.Service.Name, tested, nil, finish)
	}
	result, unsaved := shards.MergeExploration(flags.save.Dir)
	return publishExploration(command, flags.json, result, unsaved, finish)
}

// readShards checks the flags of a merge, and works out its folder.
func (f *exploreFlags) readShards(command *cobra.Command, dirs []string) (shards scenarios.Shards, err error) {
	var ofSearch []string
	command.Flags().Visit(func(flag *pflag.Flag) {
		if !slices.Contains([]string{"merge", "out", "json", "junit"}, flag.Name) {
			ofSearch = append(ofSearch, "--"+flag.Name)
		}
	})
	if len(ofSearch) > 0 {
		return shards, fmt.Errorf("--merge runs no seed, so it cannot go with %s; each shard's folder says what was searched", strings.Join(ofSearch, " or "))
	}
	switch shards, err = scenarios.ReadShards(dirs); {
	case err != nil:
		return shards, err
	case !shards.AreOfTest() && f.junit != "":
		return shards, errors.New("--junit is for the shards of test, and these are of explore")
	case shards.AreOfTest() && !command.Flags().Changed("out"):
		f.save.Dir = defaultTestOut
	}
	if err := shards.CheckOut(f.save.Dir); err != nil {
		return shards, fmt.Errorf("--out: %w", err)
	}
	return shards, nil
}
