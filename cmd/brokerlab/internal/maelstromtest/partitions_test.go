package maelstromtest

import (
	"math/rand/v2"
	"slices"
)

// cut is one network partition.
type cut struct {
	name    string
	severed map[link]bool
	// majority is the nodes that must go on serving. A ring has none.
	majority []string
}

// split parts the first size nodes from the rest.
func split(name string, nodes []string, size int) cut {
	c := cut{name: name, severed: map[link]bool{}, majority: nodes[size:]}
	for _, a := range nodes[:size] {
		for _, b := range c.majority {
			c.severed[link{a, b}], c.severed[link{b, a}] = true, true
		}
	}
	return c
}

// ring lets each node hear a majority, and no two the same one. With three nodes, the links that remain are one-way.
func ring(nodes []string) cut {
	c := cut{name: "a ring of majorities", severed: map[link]bool{}}
	majority := len(nodes)/2 + 1
	for first := range nodes {
		listener := nodes[(first+majority/2)%len(nodes)]
		for i := majority; i < len(nodes); i++ {
			c.severed[link{nodes[(first+i)%len(nodes)], listener}] = true
		}
	}
	return c
}

// fourShapes is Maelstrom's partitions, each over the nodes in a random order. A lone node has no link to lose.
func fourShapes(nodes []string) []cut {
	shuffled := func() []string {
		order := slices.Clone(nodes)
		rand.Shuffle(len(order), func(i, j int) { order[i], order[j] = order[j], order[i] })
		return order
	}
	minority := len(nodes) / 2
	return []cut{
		split("one node alone", shuffled(), min(1, minority)),
		split("a minority third", shuffled(), min(max(1, (len(nodes)-1)/3), minority)),
		split("a majority and a minority", shuffled(), minority),
		ring(shuffled()),
	}
}

// eachAlone isolates every node in turn, so that whichever leads is cut off.
func eachAlone(nodes []string) []cut {
	var cuts []cut
	for i, node := range nodes {
		cuts = append(cuts, split(node+" alone", slices.Concat(nodes[i:], nodes[:i]), 1))
	}
	return cuts
}
