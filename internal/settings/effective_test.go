package settings

import (
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// namesRead finds the text that the code in some folders passes to a method of Values, looks up in a map, or keeps in a
// constant or a variable.
func namesRead(t *testing.T, dirs ...string) map[string]bool {
	read := map[string]bool{}
	readers := []string{"String", "Int", "Int64", "Float", "Bool", "List", "Millis", "IsSet"}
	note := func(expressions ...ast.Expr) {
		for _, expression := range expressions {
			if literal, ok := expression.(*ast.BasicLit); ok {
				text, _ := strconv.Unquote(literal.Value)
				read[text] = true
			}
		}
	}
	scan := func(name string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(name, ".go") || strings.HasSuffix(name, "_test.go") {
			return err
		}
		file, err := parser.ParseFile(token.NewFileSet(), name, nil, parser.SkipObjectResolution)
		if err != nil {
			return err
		}
		for node := range ast.Preorder(file) {
			switch node := node.(type) {
			case *ast.ValueSpec:
				note(node.Values...)
			case *ast.AssignStmt:
				note(node.Rhs...)
			case *ast.IndexExpr:
				note(node.Index)
			case *ast.CallExpr:
				if method, ok := node.Fun.(*ast.SelectorExpr); ok && slices.Contains(readers, method.Sel.Name) {
					note(node.Args...)
				}
			}
		}
		return nil
	}
	for _, dir := range dirs {
		if err := filepath.WalkDir(filepath.Join("../..", dir), scan); err != nil {
			t.Fatal(err)
		}
	}
	return read
}

func TestTheEffectiveSettingsAreThoseThatTheCodeReads(t *testing.T) {
	byTopics := namesRead(t, "broker")
	byBrokers := namesRead(t, "cmd/brokerlab/internal/providers", "net/security")
	maps.Copy(byBrokers, byTopics)
	for _, prefix := range []string{"offsets.topic.", "transaction.state.log."} {
		for _, built := range []string{"num.partitions", "replication.factor", "segment.bytes"} {
			byBrokers[prefix+built] = true // The code builds these names from a prefix.
		}
	}
	for _, d := range slices.Concat(Topic.All(), Group.All()) {
		for _, synonym := range d.Synonyms {
			byBrokers[synonym] = byBrokers[synonym] || byTopics[d.Name]
		}
	}
	const lab = "workloads/internal/"
	for c, read := range map[*Catalog]map[string]bool{
		Broker: byBrokers, Topic: byTopics, Group: byTopics,
		Producer: namesRead(t, lab+"client", lab+"producer"), Consumer: namesRead(t, lab+"client", lab+"consumer", lab+"group"),
	} {
		for _, d := range c.All() {
			if read[d.Name] != d.Is(Effective) {
				t.Errorf("tables/%s.tsv, %s: the code reads it: %t; it has the trait effective: %t", c.owner, d.Name, read[d.Name], d.Is(Effective))
			}
		}
	}
}
