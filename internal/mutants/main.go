// Command mutants measures how well explore finds bugs: it plants one small fault at a time in the broker, and runs
// explore on the result. No shipped program holds a mutant, since each exists only as an overlay of go build.
//
// It runs in the repository's root, as make mutants. docs/internals/mutants.md is its manual.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"regexp"
	"slices"
)

// lists are the mutants that make the score.
var lists = []string{"internal/mutants/chosen.yaml", "internal/mutants/drawn.yaml"}

func main() {
	var c campaign
	flag.Uint64Var(&c.from, "from", 1, "begin each search with `SEED`")
	flag.IntVar(&c.seeds, "seeds", 1500, "give each mutant `N` seeds")
	flag.StringVar(&c.out, "out", "out/mutants", "keep results in `DIR`, and take up those that are there")
	only := flag.String("run", "", "run the mutants whose area/name matches `REGEXP`")
	drawSeed := flag.Uint64("draw", 0, "run nothing, and print the list of mechanical mutants that `SEED` draws")
	flag.Parse()
	if flag.NArg() > 0 {
		lists = flag.Args()
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	var err error
	if *drawSeed != 0 {
		err = printDrawn(os.Stdout, os.DirFS("."), *drawSeed)
	} else {
		err = measure(ctx, c, *only)
	}
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "mutants:", err)
		os.Exit(1)
	}
}

func measure(ctx context.Context, c campaign, only string) error {
	wanted, err := regexp.Compile(only)
	if err != nil {
		return fmt.Errorf("-run: %w", err)
	}
	mutants, err := load(lists...)
	if err != nil {
		return err
	}
	if mutants = slices.DeleteFunc(mutants, func(m mutant) bool { return !wanted.MatchString(m.id()) }); len(mutants) == 0 {
		return fmt.Errorf("no mutant matches %q", only)
	}
	if err := c.prepare(ctx); err != nil {
		return err
	}
	var total score
	for _, m := range mutants {
		result, detail, err := c.judge(ctx, m)
		if err != nil {
			return fmt.Errorf("%s: %w", m.id(), err)
		}
		fmt.Printf("%-10s  %-62s  %s\n", result, m.id(), detail)
		total.add(result)
	}
	fmt.Printf("\n%s, within %d seeds from %d.\n", total, c.seeds, c.from)
	if !total.meetsTarget() {
		return errors.New("the target is 90% caught, and none permitted")
	}
	return nil
}
