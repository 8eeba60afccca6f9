package log

import (
	"time"

	"github.com/brokerlab/brokerlab/internal/host"
	"github.com/brokerlab/brokerlab/internal/settings"
)

// cleaner compacts a store's logs, one round at a time and the dirtiest first.
type cleaner struct {
	store   *Store
	alarm   *host.Alarm
	working bool
	// stopped is set once the store closes, and runs when no round is left.
	stopped func()
}

// cleaningState is what the cleaner knows of a log.
type cleaningState struct {
	// upTo is the offset below which no key comes twice.
	upTo int64
	// damaged keeps the cleaner away until the next start.
	damaged           bool
	droppedTombstones bool
	inRound           bool
}

// DroppedTombstones reports whether compaction has removed an expired tombstone or marker since the log was opened.
func (l *Log) DroppedTombstones() bool { return l.cleaning.droppedTombstones }

func (l *Log) setCleanedUpTo(offset int64) {
	if offset != l.cleaning.upTo {
		l.cleaning.upTo, l.store.cleanedOffsets.stale = offset, true
	}
}

// cleanerCheckpoint is negative for a log that was never cleaned, which leaves it out of the file.
func (l *Log) cleanerCheckpoint() int64 {
	if l.cleaning.upTo == 0 {
		return -1
	}
	return l.cleaning.upTo
}

func startCleaner(s *Store) *cleaner {
	c := &cleaner{store: s}
	c.alarm = host.NewAlarm(s.host, c.cleanDirtiest)
	c.backOff()
	return c
}

// ConfigureCleaner begins the cleaner's pause anew if its settings have changed. A round in progress keeps its key map.
func (s *Store) ConfigureCleaner(config CleanerConfig) {
	changed := config != s.config.Cleaner
	s.config.Cleaner = config
	if c := s.cleaner; changed && !c.working && c.stopped == nil {
		c.backOff()
	}
}

func (c *cleaner) backOff() {
	if config := c.store.config.Cleaner; config.Enabled {
		c.alarm.Set(max(config.Backoff, time.Millisecond))
	}
}

// stop gives up the round in progress after its present step.
func (c *cleaner) stop(done func()) {
	c.alarm.Stop()
	if c.stopped = done; !c.working {
		done()
	}
}

func (c *cleaner) cleanDirtiest() {
	if !c.store.config.Cleaner.Enabled {
		return
	}
	var dirtiest *Log
	var most cleanable
	for _, l := range c.store.sorted() {
		if !l.config.Compact || l.cleaning.damaged || l.retention.removing || l.cuts != l.settledCuts {
			continue
		}
		if d, err := l.measureCleanable(); err != nil {
			l.giveUpCleaning(err)
		} else if d.ratio > most.ratio && (d.overdue || d.ratio > l.config.MinDirtyRatio) {
			dirtiest, most = l, d
		}
	}
	if dirtiest == nil {
		c.backOff()
		return
	}
	c.working, dirtiest.cleaning.inRound = true, true
	startRound(dirtiest, most.segments, func() {
		if dirtiest.cleaning.inRound = false; dirtiest.retention.overdue {
			dirtiest.applyRetention()
		}
		if c.working = false; c.stopped != nil {
			c.stopped()
		} else {
			c.alarm.Set(0)
		}
	})
}

// cleanable describes the leading segments of a log that may be cleaned.
type cleanable struct {
	segments int
	// ratio is the share of their bytes that has not been.
	ratio float64
	// overdue means that some of it is older than max.compaction.lag.ms.
	overdue bool
}

// measureCleanable counts only segments that are sealed, stable and durable: a record must not give way to one that
// an abort, a truncation or a power loss could take back.
func (l *Log) measureCleanable() (d cleanable, err error) {
	var allBytes, dirtyBytes int64
	nowMs, stable := l.host.Wall().UnixMilli(), l.LastStableOffset()
	for _, s := range l.segments {
		if s.writer != nil || s.end > stable {
			break
		}
		if s.end > l.cleaning.upTo {
			if young, err := l.isTooYoung(s, nowMs); err != nil || young {
				return d, err
			}
			if !d.overdue {
				if d.overdue, err = l.isOverdue(s, nowMs); err != nil {
					return d, err
				}
			}
			dirtyBytes += s.sizeBytes
		}
		allBytes += s.sizeBytes
		d.segments, d.ratio = d.segments+1, float64(dirtyBytes)/float64(max(allBytes, 1))
	}
	return d, nil
}

func (l *Log) isTooYoung(s *segment, nowMs int64) (bool, error) {
	if l.config.MinCompactionLag == 0 {
		return false, nil
	}
	v := l.viewOf(s)
	latest, err := v.latest()
	s.maxTimestamp = v.maxTimestamp
	return latest > nowMs-l.config.MinCompactionLag.Milliseconds(), err
}

func (l *Log) isOverdue(s *segment, nowMs int64) (overdue bool, err error) {
	if l.config.MaxCompactionLag >= settings.Forever {
		return false, nil
	}
	v := l.viewOf(s)
	err = v.scan(0, lookupReadBytes, func(in *scanner) error {
		first, err := in.header()
		overdue = first != nil && first.MaxTimestamp() < nowMs-l.config.MaxCompactionLag.Milliseconds()
		return err
	})
	return overdue, err
}
