// Package rare names the branches of the broker that few runs take, so that a campaign can tell which it has reached.
package rare

// Path is a branch of the broker. A node counts one by emitting it, which allocates nothing. It travels as an event
// does, but belongs in no history, log or trace hash: counting must not change a run.
type Path string

// Kind makes a Path an event. It is not among event.Kinds, so no fault can wait for it.
func (Path) Kind() string { return "rare-path" }

func (p Path) String() string { return string(p) }
