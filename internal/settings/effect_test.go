package settings

import (
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// namesRead finds the text that the broker's code passes to a method of Values, or keeps in a constant or a variable.
func namesRead(t *testing.T) map[string]bool {
	// The code builds these names from a prefix.
	read := map[string]bool{
		"offsets.topic.num.partitions": true, "offsets.topic.replication.factor": true, "offsets.topic.segment.bytes": true,
		"transaction.state.log.num.partitions": true, "transaction.state.log.replication.factor": true,
		"transaction.state.log.segment.bytes": true,
	}
	readers := []string{"String", "Int", "Int64", "Float", "Bool", "List", "Millis", "IsSet"}
	note := func(expressions []ast.Expr) {
		for _, expression := range expressions {
			if literal, ok := expression.(*ast.BasicLit); ok {
				text, _ := strconv.Unquote(literal.Value)
				read[text] = true
			}
		}
	}
	err := filepath.WalkDir("../../broker", func(name string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(name, ".go") || strings.HasSuffix(name, "_test.go") {
			return err
		}
		file, err := parser.ParseFile(token.NewFileSet(), name, nil, 0)
		if err != nil {
			return err
		}
		for node := range ast.Preorder(file) {
			switch node := node.(type) {
			case *ast.ValueSpec:
				note(node.Values)
			case *ast.AssignStmt:
				note(node.Rhs)
			case *ast.CallExpr:
				if method, ok := node.Fun.(*ast.SelectorExpr); ok && slices.Contains(readers, method.Sel.Name) {
					note(node.Args)
				}
			}
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return read
}

func TestTheEffectiveSettingsAreThoseThatTheBrokerReads(t *testing.T) {
	read, listed := namesRead(t), strings.Fields(effectiveTable)
	for _, topicSetting := range Topic.All() {
		for _, synonym := range topicSetting.Synonyms {
			read[synonym] = read[synonym] || read[topicSetting.Name]
		}
	}
	for _, d := range Node.All() {
		switch isListed := slices.Contains(listed, d.Name); {
		case read[d.Name] && !isListed:
			t.Errorf("the broker reads it, so add to tables/effective.txt: %s", d.Name)
		case !read[d.Name] && isListed:
			t.Errorf("nothing reads it, so remove from tables/effective.txt: %s", d.Name)
		}
	}
}

func TestUnreadAndOverruledSettingsAreIneffective(t *testing.T) {
	got := Node.Values(map[string]string{
		"num.io.threads": "8", "num.partitions": "3", "log.roll.ms": "1", "log.roll.hours": "1", "log.dir": "/a", "log.dirs": "/b", "port": "1",
	}).Ineffective()
	if want := []string{"log.dir", "log.roll.hours", "num.io.threads"}; !slices.Equal(got, want) {
		t.Fatalf("got %q, want %q", got, want)
	}
}
