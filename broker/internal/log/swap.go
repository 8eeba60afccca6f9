package log

import (
	"cmp"
	"errors"
	"io/fs"
	"slices"
	"strings"

	"github.com/brokerlab/brokerlab/internal/host"
)

// A cleaned copy takes the place of its segments in three durable steps. Its log file is renamed to BASE-END.swap,
// from which point recovery would finish the work. Its indexes take their names, and the old files go. Last, the swap
// file takes its name. No old file is written to, so a range that is being sent from one stays whole.

func cleanedName(base int64, suffix string) string { return numbered(base, suffix) + cleanedSuffix }

func (c *cleanedCopy) swapName() string {
	return numbered(c.base, "-") + numbered(c.finalEnd, swapSuffix)
}

func parseSwapName(name string) (base, end int64, ok bool) {
	first, second, _ := strings.Cut(name, "-")
	base, baseOK := parseNumbered(first, "")
	end, endOK := parseNumbered(second, swapSuffix)
	return base, end, baseOK && endOK
}

// swap is a task, so that the files stand still for searches and truncations. A truncation that is asked for while
// it runs changes no file before it is over.
func (r *round) swap(c *cleanedCopy, discard func()) {
	l, dir := r.log, r.log.dir
	var replaced []*segment
	var doomed []string
	// whenSwapped leaves out a step if the round turned out stale.
	whenSwapped := func(run func() error) func() error {
		return func() error {
			if replaced == nil {
				return nil
			}
			return run()
		}
	}
	l.enqueue(func() []step {
		if r.isStale() {
			return nil
		}
		return []step{
			inJob(dir.sync),
			inTurn(func() error { return dir.rename(cleanedName(c.base, logSuffix), c.swapName()) }),
			inJob(dir.sync),
			inTurn(func() error {
				if r.isStale() {
					return dir.rename(c.swapName(), cleanedName(c.base, logSuffix))
				}
				replaced, doomed = l.adopt(c)
				l.cleaning.droppedTombstones = l.cleaning.droppedTombstones || r.filter.droppedTombstones
				return cmp.Or(dir.nameCleanedIndexes(c.base), dir.markForDeletion(doomed))
			}),
			inJob(dir.sync),
			inTurn(whenSwapped(func() error { return dir.rename(c.swapName(), numbered(c.base, logSuffix)) })),
			inJob(whenSwapped(func() error { return cmp.Or(dir.sync(), dir.removeMarked(doomed)) })),
		}
	}, func() {
		if replaced == nil {
			discard()
			return
		}
		closeAll(replaced)
		r.replaceNextGroup()
	})
}

// adopt puts a copy in its segments' place, in memory, and names the files that are of no more use.
func (l *Log) adopt(c *cleanedCopy) (replaced []*segment, obsolete []string) {
	from, to := l.segmentAt(c.base), l.segmentAt(c.finalEnd)
	replaced = slices.Clone(l.segments[from:to])
	c.releaseWriter()
	c.closeAbortIndex()
	c.recent = nil
	l.ended.aborted = slices.Delete(l.ended.aborted, endingFrom(l.ended.aborted, c.base), endingFrom(l.ended.aborted, c.filteredEnd))
	l.segments = slices.Replace(l.segments, from, to, c.segment)

	points := l.points.offsets
	first, last := countUpTo(points, c.base), countUpTo(points, c.finalEnd-1)
	obsolete = append(snapshotNames(points[first:last]), numbered(c.base, logSuffix))
	l.points.offsets = slices.Concat(points[:first], points[last:])
	for _, s := range replaced[1:] {
		obsolete = append(obsolete, s.fileNames()...)
	}
	return replaced, obsolete
}

func (c *cleanedCopy) planDiscard() []step {
	names := []string{cleanedName(c.base, logSuffix)}
	for _, name := range c.indexNames() {
		names = append(names, name+cleanedSuffix)
	}
	return c.dir.removal(names)
}

// nameCleanedIndexes may be repeated after a crash.
func (f folder) nameCleanedIndexes(base int64) error {
	for _, suffix := range []string{indexSuffix, timeIndexSuffix, abortIndexSuffix} {
		if err := f.rename(cleanedName(base, suffix), numbered(base, suffix)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

// listAfterSwaps completes the swaps that a crash interrupted, and lists what the folder then holds. It blocks.
func (f folder) listAfterSwaps() ([]host.DirEntry, error) {
	entries, err := f.disk.List(f.path)
	if err != nil || !slices.ContainsFunc(entries, func(e host.DirEntry) bool { return strings.HasSuffix(e.Name, swapSuffix) }) {
		return entries, err
	}
	if err := f.finishSwaps(entries); err != nil {
		return nil, err
	}
	return f.disk.List(f.path)
}

func (f folder) finishSwaps(entries []host.DirEntry) error {
	for _, swap := range entries {
		base, end, ok := parseSwapName(swap.Name)
		if !ok {
			continue
		}
		// Recovery goes on to remove these, and then the indexes that have no segment.
		var doomed []string
		for _, e := range entries {
			for _, suffix := range []string{logSuffix, snapshotSuffix} {
				if offset, ok := parseNumbered(e.Name, suffix); ok && base < offset && offset < end {
					doomed = append(doomed, e.Name)
				}
			}
		}
		if err := cmp.Or(f.nameCleanedIndexes(base), f.markForDeletion(doomed), f.sync()); err != nil {
			return err
		}
		if err := cmp.Or(f.rename(swap.Name, numbered(base, logSuffix)), f.sync()); err != nil {
			return err
		}
	}
	return nil
}
