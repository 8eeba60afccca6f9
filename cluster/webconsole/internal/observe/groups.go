package observe

import (
	"cmp"
	"slices"

	"github.com/brokerlab/brokerlab/internal/event"
)

// addGroups needs the partitions' ends. It keeps each group of the last state until its coordinator says that it is gone.
func (s *State) addGroups(reports map[int32]*report, last *State) {
	s.Groups = []Group{}
	fresh := map[string]bool{}
	for id, r := range reports {
		if r.groups == nil {
			continue
		}
		for name, g := range r.groups.described {
			if committed, answered := r.groups.committed[name]; answered {
				fresh[name], g.Coordinator = true, id
				slices.SortFunc(g.Members, func(a, b Member) int { return cmp.Compare(a.ID, b.ID) })
				s.addGroup(g, committed)
			}
		}
	}
	for _, g := range last.Groups {
		g.Coordinator, g.Stale = coordinatorOf(s.Topics, g.Name), true
		if r := reports[g.Coordinator]; fresh[g.Name] || r != nil && r.groups != nil && r.groups.gone(g.Name) {
			continue
		}
		committed := map[event.TopicPartition]int64{}
		for _, o := range g.Offsets {
			if t := s.Topic(o.Topic); t != nil && t.earlier(last) != nil {
				committed[event.TopicPartition{Topic: o.Topic, Partition: o.Partition}] = o.Committed
			}
		}
		s.addGroup(g, committed)
	}
	slices.SortFunc(s.Groups, func(a, b Group) int { return cmp.Compare(a.Name, b.Name) })
}

// addGroup works out a group's offsets and lag.
func (s *State) addGroup(g Group, committed map[event.TopicPartition]int64) {
	places := map[event.TopicPartition]Offset{}
	for name, offset := range committed {
		places[name] = Offset{Committed: offset}
	}
	for _, m := range g.Members {
		for topic, partitions := range m.Partitions {
			for _, index := range partitions {
				name := event.TopicPartition{Topic: topic, Partition: index}
				o, found := places[name]
				if o.Member = m.ID; !found {
					o.Committed = Unknown
				}
				places[name] = o
			}
		}
	}
	topics := map[string]bool{}
	for name := range places {
		topics[name.Topic] = true
	}
	// A partition with neither a commit nor an owner waits for the group as much as the others of its topic do.
	for topic := range topics {
		for index := int32(0); s.Topic(topic).Partition(index) != nil; index++ {
			name := event.TopicPartition{Topic: topic, Partition: index}
			if _, found := places[name]; !found {
				places[name] = Offset{Committed: Unknown}
			}
		}
	}
	g.Offsets, g.Lag = make([]Offset, 0, len(places)), Unknown
	for name, o := range places {
		p := s.Topic(name.Topic).Partition(name.Partition)
		if p == nil {
			continue
		}
		o.Topic, o.Partition, o.End, o.Lag, o.Stale = name.Topic, name.Partition, p.End, Unknown, g.Stale || p.Stale
		position := o.Committed
		if position == Unknown {
			position = p.Start
		}
		if position != Unknown && o.End != Unknown {
			o.Lag = max(o.End-position, 0) // A commit may be newer than the end that it is compared with.
			g.Lag = max(g.Lag, 0) + o.Lag
		}
		g.Offsets = append(g.Offsets, o)
	}
	slices.SortFunc(g.Offsets, compareOffsets)
	s.Groups = append(s.Groups, g)
}

func compareOffsets(a, b Offset) int {
	return cmp.Or(cmp.Compare(a.Topic, b.Topic), cmp.Compare(a.Partition, b.Partition))
}
