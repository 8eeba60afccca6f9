package main

import (
	"errors"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path"
	"regexp"
	"strings"

	"github.com/goccy/go-yaml"
)

// packages holds the folders that mutants name.
const packages = "broker/internal"

// mutant is one edit. It is anchored by its function and its text, so it outlives edits around it, and a move to
// another file.
type mutant struct {
	Name string `yaml:"name"`
	Area string `yaml:"area"`
	// In is a function, as PACKAGE.FUNCTION or PACKAGE.TYPE.METHOD.
	In string `yaml:"in"`
	// Old is text in that function, in which any run of spaces matches any other. If it is there more than once, Nth
	// says which, from 1.
	Old string `yaml:"old"`
	Nth int    `yaml:"nth,omitempty"`
	New string `yaml:"new"`
	// Harmless is the argument that the edit cannot change what a client sees.
	Harmless string `yaml:"harmless,omitempty"`
	// Missed says what a search would need in order to catch it. It changes no score.
	Missed string `yaml:"missed,omitempty"`
}

func (m mutant) id() string { return m.Area + "/" + m.Name }

func load(files ...string) (all []mutant, err error) {
	for _, file := range files {
		var mutants []mutant
		data, err := os.ReadFile(file)
		if err == nil {
			err = yaml.UnmarshalWithOptions(data, &mutants, yaml.Strict())
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", file, err)
		}
		all = append(all, mutants...)
	}
	return all, nil
}

// function is a declaration, and the file that it stands in.
type function struct {
	*ast.FuncDecl
	name, file string
	source     string
}

// offset relies on each file having a token.FileSet of its own.
func offset(pos token.Pos) int { return int(pos) - 1 }

func (f function) text(n ast.Node) string { return f.source[offset(n.Pos()):offset(n.End())] }

// functionsIn lists those of a package, by file and position.
func functionsIn(root fs.FS, pkg string) (functions []function, err error) {
	files, err := fs.Glob(root, path.Join(packages, pkg, "*.go"))
	if err != nil {
		return nil, err
	}
	for _, file := range files {
		if strings.HasSuffix(file, "_test.go") {
			continue
		}
		source, err := fs.ReadFile(root, file)
		if err != nil {
			return nil, err
		}
		parsed, err := parser.ParseFile(token.NewFileSet(), file, source, parser.SkipObjectResolution)
		if err != nil {
			return nil, err
		}
		for _, decl := range parsed.Decls {
			if decl, ok := decl.(*ast.FuncDecl); ok {
				functions = append(functions, function{decl, pkg + "." + receiverOf(decl) + decl.Name.Name, file, string(source)})
			}
		}
	}
	return functions, nil
}

// receiverOf ends in a dot, unless it is empty.
func receiverOf(decl *ast.FuncDecl) string {
	if decl.Recv != nil {
		for node := range ast.Preorder(decl.Recv.List[0].Type) {
			if name, ok := node.(*ast.Ident); ok {
				return name.Name + "."
			}
		}
	}
	return ""
}

// find gives the start and end of each place where text stands in the function's body, as offsets in its file.
func (f function) find(text string) [][]int {
	pattern := regexp.MustCompile(strings.Join(strings.Fields(regexp.QuoteMeta(text)), `\s+`))
	places := pattern.FindAllStringIndex(f.text(f.Body), -1)
	for _, place := range places {
		place[0] += offset(f.Body.Pos())
		place[1] += offset(f.Body.Pos())
	}
	return places
}

// apply returns the file that the mutant changes, and its new source.
func (m mutant) apply(root fs.FS) (file, source string, err error) {
	pkg, _, _ := strings.Cut(m.In, ".")
	functions, err := functionsIn(root, pkg)
	if err != nil {
		return "", "", err
	}
	for _, f := range functions {
		if f.name != m.In {
			continue
		}
		places := f.find(m.Old)
		if m.Nth == 0 && len(places) != 1 || m.Nth < 0 || m.Nth > len(places) {
			return "", "", fmt.Errorf("%s has %q %d times: bring the mutant's old and nth up to date", m.In, m.Old, len(places))
		}
		place := places[max(m.Nth, 1)-1]
		return f.file, f.source[:place[0]] + m.New + f.source[place[1]:], nil
	}
	return "", "", errors.New("there is no function " + m.In + ": give the mutant the one that does its work now")
}
