package document

import (
	"strings"

	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/lexer"
	"github.com/goccy/go-yaml/parser"
	"github.com/goccy/go-yaml/token"
)

const (
	// maxValues bounds a document once its aliases are expanded.
	maxValues = 50_000
	// The parser's cost is quadratic in nesting and in the keys of a map, so both are bounded before it runs.
	maxDepth = 32
	maxKeys  = 10_000
)

// ParseFile reads the one document in a file.
func ParseFile(name, text string) (*Node, error) {
	return parse(text, func(line int) Origin { return Origin{name, line} })
}

// ParseValue reads a value that has no lines to speak of, such as one from the command line.
func ParseValue(source, text string) (*Node, error) {
	return parse(text, func(int) Origin { return Origin{Source: source} })
}

type builder struct {
	origin  func(line int) Origin
	anchors map[string]ast.Node
	values  int
}

func parse(text string, origin func(line int) Origin) (*Node, error) {
	b := &builder{origin: origin, anchors: map[string]ast.Node{}}
	text = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text)
	tokens := lexer.Tokenize(text)
	if err := b.checkSize(tokens); err != nil {
		return nil, err
	}
	file, err := parser.Parse(tokens, 0)
	if err != nil {
		return nil, b.syntaxError(text, err)
	}
	var root *Node
	for _, doc := range file.Docs {
		if doc.Body == nil || doc.Body.Type() == ast.DirectiveType {
			continue
		}
		if root != nil {
			return nil, b.at(doc.Body).Errorf("a second document starts here; a file holds one")
		}
		if root, err = b.build(doc.Body, 0); err != nil {
			return nil, err
		}
	}
	if root == nil {
		root = &Node{Origin: origin(1)}
	}
	return root, nil
}

func (b *builder) checkSize(tokens token.Tokens) error {
	brackets, dashes, keys := 0, 0, 0
	for _, t := range tokens {
		switch t.Type {
		case token.SequenceStartType, token.MappingStartType:
			brackets++
		case token.SequenceEndType, token.MappingEndType:
			brackets--
		case token.MappingValueType:
			if keys++; keys > maxKeys {
				return b.origin(t.Position.Line).Errorf("more than %d keys", maxKeys)
			}
		}
		if dashes++; t.Type != token.SequenceEntryType {
			dashes = 0
		}
		if brackets+dashes > maxDepth {
			return b.origin(t.Position.Line).Errorf("nested more than %d deep", maxDepth)
		}
	}
	return nil
}

func (b *builder) at(n ast.Node) Origin { return b.origin(n.GetToken().Position.Line) }

func (b *builder) build(source ast.Node, depth int) (*Node, error) {
	node := &Node{Origin: b.at(source), Kind: Scalar}
	if b.values++; b.values > maxValues || depth > maxDepth {
		return nil, node.Errorf("more than %d values, or nested more than %d deep", maxValues, maxDepth)
	}
	switch n := source.(type) {
	case *ast.MappingNode:
		return node, b.fillMap(node, n.Values, depth+1)
	case *ast.SequenceNode:
		return node, b.fillList(node, n.Values, depth+1)
	case *ast.AnchorNode:
		b.anchors[n.Name.GetToken().Value] = n.Value
		return b.build(n.Value, depth)
	case *ast.AliasNode:
		target, ok := b.anchors[n.Value.GetToken().Value]
		if !ok {
			return nil, node.Errorf("no anchor is named %.60q", n.Value.GetToken().Value)
		}
		return b.build(target, depth+1)
	case *ast.TagNode:
		return b.build(n.Value, depth)
	case *ast.MappingKeyNode:
		return b.build(n.Value, depth)
	case *ast.NullNode:
		node.Kind = Null
	case *ast.LiteralNode:
		node.Text = n.Value.Value
	default:
		node.Text = n.GetToken().Value
	}
	return node, nil
}

func (b *builder) fillList(list *Node, items []ast.Node, depth int) error {
	list.Kind = List
	for _, item := range items {
		child, err := b.build(item, depth)
		if err != nil {
			return err
		}
		list.Children = append(list.Children, child)
	}
	return nil
}

func (b *builder) fillMap(m *Node, entries []*ast.MappingValueNode, depth int) error {
	m.Kind = Map
	var merged []*Node
	for _, entry := range entries {
		key, err := b.build(entry.Key, depth)
		if err != nil {
			return err
		}
		value, err := b.build(entry.Value, depth)
		if err != nil {
			return err
		}
		switch {
		case !entry.Key.IsMergeKey():
			value.Key, value.Origin = key.Text, key.Origin
			m.Children = append(m.Children, value)
		case value.Kind == List:
			merged = append(merged, value.Children...)
		default:
			merged = append(merged, value)
		}
	}
	return merge(m, merged)
}

// merge gives m the entries of its "<<" key that it lacks.
func merge(m *Node, sources []*Node) error {
	for _, source := range sources {
		if source.Kind != Map {
			return source.Errorf("<< takes a set of keys, not %s", source.Describe())
		}
		for _, entry := range source.Children {
			if m.Child(entry.Key) == nil {
				m.Children = append(m.Children, entry)
			}
		}
	}
	return nil
}
