package main

import (
	"fmt"
	"go/ast"
	"go/token"
	"io"
	"io/fs"
	"math/rand/v2"
	"path"
	"slices"
	"strings"

	"github.com/goccy/go-yaml"
)

const drawnPerArea = 8

// area is a part of the broker.
type area struct {
	name     string
	packages []string
	// apart names the files that are no part of it: those that read settings, that check invariants, or that serve only
	// requests which no workload or fault sends.
	apart string
}

var areas = []area{
	{"replication", []string{"replica"}, "topic_config throttle agreement agreement_compacted completeness audit"},
	{"log", []string{"log"}, "config ownership search audit"},
	{"controller", []string{"controller"}, "alterconfigs dynamicconfig topicconfig createtopics assignment placement createpartitions deletetopics audit"},
	{"group", []string{"group", "coordinator"}, "consumer_describe describe_groups list_groups delete_groups offset_delete audit"},
	{"transaction", []string{"txn", "txn/verification"}, "describe audit"},
}

var opposites = map[token.Token]token.Token{
	token.EQL: token.NEQ, token.NEQ: token.EQL, token.LSS: token.GEQ, token.GEQ: token.LSS, token.GTR: token.LEQ, token.LEQ: token.GTR,
}

// sites lists every mechanical mutant of an area: each comparison flipped, and each call that is a statement dropped.
func (a area) sites(root fs.FS) (mutants []mutant, err error) {
	for _, pkg := range a.packages {
		functions, err := functionsIn(root, pkg)
		if err != nil {
			return nil, err
		}
		for _, f := range functions {
			if !slices.Contains(strings.Fields(a.apart), strings.TrimSuffix(path.Base(f.file), ".go")) {
				mutants = append(mutants, f.sites(a.name)...)
			}
		}
	}
	return mutants, nil
}

func (f function) sites(area string) (mutants []mutant) {
	add := func(how string, node ast.Node, replacement string) {
		m := mutant{Area: area, In: f.name, Old: f.text(node), New: replacement}
		if places := f.find(m.Old); len(places) > 1 {
			m.Nth = 1 + slices.IndexFunc(places, func(place []int) bool { return place[0] == offset(node.Pos()) })
		}
		_, name, _ := strings.Cut(f.name, ".")
		m.Name = fmt.Sprintf("%s-%s-%d", how, name, len(mutants)+1)
		mutants = append(mutants, m)
	}
	for node := range ast.Preorder(f.Body) {
		switch node := node.(type) {
		case *ast.BinaryExpr:
			if opposite, ok := opposites[node.Op]; ok {
				add("flip", node, fmt.Sprintf("%s %s %s", f.text(node.X), opposite, f.text(node.Y)))
			}
		case *ast.ExprStmt:
			// The call stays in the text, so that its variables and imports are still used.
			if call, ok := node.X.(*ast.CallExpr); ok && !isReport(f.text(call.Fun)) {
				add("drop", node, fmt.Sprintf("_ = func() { %s }", f.text(node)))
			}
		}
	}
	return mutants
}

// isReport is true of a call that tells the lab of something, and is no part of the broker's work.
func isReport(callee string) bool {
	return strings.HasSuffix(callee, ".Emit") || strings.HasSuffix(callee, ".count") || callee == "panic"
}

// printDrawn writes a list with the same number of mutants from each area. Each site of an area is as likely.
func printDrawn(w io.Writer, root fs.FS, seed uint64) error {
	dice, total := rand.New(rand.NewPCG(seed, 0)), 0
	var drawn []mutant
	for _, a := range areas {
		sites, err := a.sites(root)
		if err != nil {
			return err
		}
		total += len(sites)
		for _, i := range slices.Sorted(slices.Values(dice.Perm(len(sites))[:drawnPerArea])) {
			drawn = append(drawn, sites[i])
		}
	}
	text, err := yaml.Marshal(drawn)
	if err == nil {
		_, err = fmt.Fprintf(w, "# Drawn by -draw %d from %d sites. None may be dropped or replaced for how it fares.\n%s", seed, total, text)
	}
	return err
}
