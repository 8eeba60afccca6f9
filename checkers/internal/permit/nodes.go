package permit

// TellsApart reports whether two answers are known to come from different nodes. Node 0 means that none was named,
// except in a polled history: the lab names them all there, and a user's broker may have that id.
func (p *Partition) TellsApart(one, other int32) bool {
	return one != other && (p.rules.run.Header.Polled || one != 0 && other != 0)
}

// TellsApart is that of the group's offsets partition.
func (g *Group) TellsApart(one, other int32) bool { return g.home.TellsApart(one, other) }
