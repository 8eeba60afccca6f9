// Package document is a YAML file as a tree of text that remembers where each value came from, so that a mistake
// can be reported at its line. It leaves the types of scalars to its caller.
package document

import "fmt"

// Kind is the shape of a node.
type Kind int

// The shapes. Null is a key with no value.
const (
	Null Kind = iota
	Scalar
	List
	Map
)

// Origin is where a value was written: a line of a file, or, with no line, some other source.
type Origin struct {
	Source string
	Line   int
}

func (o Origin) String() string {
	if o.Line == 0 {
		return o.Source
	}
	return fmt.Sprintf("%s:%d", o.Source, o.Line)
}

// Errorf is a mistake at this origin.
func (o Origin) Errorf(format string, args ...any) error {
	return fmt.Errorf("%s: %w", o, fmt.Errorf(format, args...))
}

// Node is a value. No two places in a tree share one.
type Node struct {
	Origin
	Kind Kind
	// Key is the node's name in its parent, if that is a Map. The node's Origin is then the key's.
	Key      string
	Text     string
	Children []*Node
}

// Child is the entry of a Map that has this key, or nil.
func (n *Node) Child(key string) *Node {
	for _, child := range n.Children {
		if child.Key == key {
			return child
		}
	}
	return nil
}

// Put adds an entry to a Map, in the place of any that has the same key.
func (n *Node) Put(entry *Node) {
	if old := n.Child(entry.Key); old != nil {
		*old = *entry
		return
	}
	n.Children = append(n.Children, entry)
}

// Describe says what the node is, for a message about what it should have been.
func (n *Node) Describe() string {
	switch n.Kind {
	case Scalar:
		return fmt.Sprintf("%.60q", n.Text)
	case List:
		return "a list"
	case Map:
		return "a set of keys"
	default:
		return "nothing"
	}
}
