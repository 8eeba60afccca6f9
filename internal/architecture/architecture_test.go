// Package architecture holds the tests that keep the module's layers and its determinism rules.
package architecture

import (
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"
	"testing"
)

const module = "github.com/brokerlab/brokerlab/"

// layers is the import order: a folder may import those after it. A file belongs to the longest entry that matches.
var layers = []string{
	"cmd/brokerlab",
	"reports",
	"scenarios",
	"broker/brokertest",
	"cluster",
	"workloads",
	"checkers",
	"broker",
	"sim",
	"live",
	"net",
	"internal",
}

// nodeCode runs in turns on any host, so it may know the world only through the seam.
var nodeCode = []string{
	"broker", "cluster", "workloads", "checkers/fold", "scenarios/internal/director", "net/wire", "net/batch", "internal/host", "internal/event", "internal/fault",
}

// outsideNodes are the folders among nodeCode that drive real sockets from outside.
var outsideNodes = []string{
	"broker/brokertest", "workloads/load",
	"cluster/loopback", "cluster/processes", "cluster/external", "cluster/launch", "cluster/webconsole", "cluster/servetest",
}

// blindToBugs must find a bug without being told of it.
var blindToBugs = []string{"checkers", "workloads", "scenarios/internal/draw"}

var (
	bannedImports = []string{"os", "sync/atomic", "crypto/rand", "math/rand", "syscall", "runtime"}
	bannedCalls   = map[string][]string{
		"time": {"Now", "Since", "Until", "Sleep", "After", "AfterFunc", "Tick", "NewTimer", "NewTicker"},
		"rand": {"Int", "IntN", "Int32", "Int32N", "Int64", "Int64N", "Uint32", "Uint64", "Uint64N", "Float64", "N", "Perm", "Shuffle"},
		// A pool or a lazy constant changes no result. The rest of package sync exists to order goroutines.
		"sync": {"Mutex", "RWMutex", "WaitGroup", "Cond", "NewCond", "Map"},
		"net":  {"Dial", "DialTimeout", "Listen", "LookupHost", "LookupIP"},
	}
)

func within(name, dir string) bool { return name == dir || strings.HasPrefix(name, dir+"/") }

func withinAny(name string, dirs []string) bool {
	return slices.ContainsFunc(dirs, func(dir string) bool { return within(name, dir) })
}

func layerOf(name string) int {
	best := -1
	for i, layer := range layers {
		if within(name, layer) && (best < 0 || len(layer) > len(layers[best])) {
			best = i
		}
	}
	return best
}

// violations lists the rules that one file breaks.
func violations(name string, source []byte) ([]string, error) {
	file, err := parser.ParseFile(token.NewFileSet(), name, source, parser.SkipObjectResolution)
	if err != nil {
		return nil, err
	}
	var found []string
	if layerOf(name) < 0 {
		found = append(found, "is in no layer")
	}
	isNode := withinAny(name, nodeCode) && !withinAny(name, outsideNodes)
	for _, spec := range file.Imports {
		imported, _ := strconv.Unquote(spec.Path.Value)
		if own, ok := strings.CutPrefix(imported, module); ok && layerOf(own) < layerOf(name) {
			found = append(found, "imports "+own+", which is above it")
		}
		if own, ok := strings.CutPrefix(imported, module); ok && within(name, "sim") && within(own, "live") {
			found = append(found, "imports "+own+", which stands beside it")
		}
		if imported == module+"internal/bugs" && withinAny(name, blindToBugs) {
			found = append(found, "reads the bug switches")
		}
		if isNode && slices.Contains(bannedImports, imported) {
			found = append(found, "imports "+imported)
		}
	}
	if isNode {
		found = append(found, nondeterminism(file)...)
	}
	return found, nil
}

func nondeterminism(file *ast.File) []string {
	var found []string
	for node := range ast.Preorder(file) {
		switch node := node.(type) {
		case *ast.GoStmt:
			found = append(found, "starts a goroutine")
		case *ast.SelectStmt:
			found = append(found, "selects")
		case *ast.SelectorExpr:
			if pkg, ok := node.X.(*ast.Ident); ok && slices.Contains(bannedCalls[pkg.Name], node.Sel.Name) {
				found = append(found, "uses "+pkg.Name+"."+node.Sel.Name)
			}
		}
	}
	return found
}

func TestEveryFileKeepsTheRules(t *testing.T) {
	root, checked := os.DirFS("../.."), 0
	err := fs.WalkDir(root, ".", func(name string, entry fs.DirEntry, err error) error {
		if (name == "interop" || name == ".git") && entry.IsDir() {
			return fs.SkipDir
		}
		if err != nil || path.Ext(name) != ".go" || strings.HasSuffix(name, "_test.go") {
			return err
		}
		source, err := fs.ReadFile(root, name)
		if err != nil {
			return err
		}
		checked++
		found, err := violations(name, source)
		for _, violation := range found {
			t.Errorf("%s %s", name, violation)
		}
		return err
	})
	if err != nil || checked == 0 {
		t.Fatalf("checked %d files: %v", checked, err)
	}
}

func TestEachRuleCatchesItsBreach(t *testing.T) {
	found, err := violations("broker/bad.go", []byte(`package broker
		import ("os"; "`+module+`workloads")
		func f() { go f(); select {}; time.Now(); rand.IntN(2) }`))
	want := []string{"imports os", "imports workloads, which is above it", "starts a goroutine", "selects", "uses time.Now", "uses rand.IntN"}
	if err != nil || !slices.Equal(found, want) {
		t.Fatalf("got %q, %v", found, err)
	}
}
