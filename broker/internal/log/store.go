package log

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/brokerlab/brokerlab/internal/event"
	"github.com/brokerlab/brokerlab/internal/host"
	"github.com/brokerlab/brokerlab/internal/settings"
)

const (
	recoveryPointFile = "recovery-point-offset-checkpoint"
	watermarkFile     = "replication-offset-checkpoint"
	cleanerFile       = "cleaner-offset-checkpoint"
	startOffsetFile   = "log-start-offset-checkpoint"
	cleanShutdownFile = ".kafka_cleanshutdown"

	deleteSuffix = "-delete"
	straySuffix  = "-stray"
	// strayingSuffix stands in for straySuffix until no checkpoint speaks of the log.
	strayingSuffix = straySuffix + temporarySuffix

	defaultCheckpointEvery = 5 * time.Second
	// parallelLogs is how many logs are loaded or closed at once.
	parallelLogs = 8
)

// StoreConfig says where a broker's logs are.
type StoreConfig struct {
	Dir    string
	Broker int32
	// CheckpointEvery is how often changed high watermarks and recovery points are written. Zero means 5 s.
	CheckpointEvery time.Duration
	Cleaner         CleanerConfig
	Schedule        Schedule
}

// Store is a broker's log directory.
type Store struct {
	// loadedEnds is for audits alone.
	loadedEnds map[event.TopicPartition]int64

	host   host.Host
	config StoreConfig
	dir    folder

	logs map[event.TopicPartition]*Log
	// inOrder is nil after a change to logs.
	inOrder []*Log
	loading bool
	closing bool

	previousEpoch  int64
	recoveryPoints checkpoint
	watermarks     checkpoint
	cleanedOffsets checkpoint
	startOffsets   checkpoint
	startMoved     func(*Log)
	scheduled      []*host.Alarm
	cleaner        *cleaner
}

// PreviousBrokerEpoch is the epoch given to Close, or -1 if the last shutdown was not clean or records are missing.
func (s *Store) PreviousBrokerEpoch() int64 { return s.previousEpoch }

// Dir is the directory, as it was configured.
func (s *Store) Dir() string { return s.dir.path }

// Log returns nil if the store has no log of that partition.
func (s *Store) Log(tp event.TopicPartition) *Log { return s.logs[tp] }

// Logs lists the logs by topic and partition.
func (s *Store) Logs() []*Log { return slices.Clone(s.sorted()) }

func (s *Store) sorted() []*Log {
	if s.inOrder == nil {
		s.inOrder = slices.SortedFunc(maps.Values(s.logs), func(a, b *Log) int { return a.name.Compare(b.name) })
	}
	return s.inOrder
}

func (s *Store) noteLogsChanged() {
	s.inOrder, s.recoveryPoints.stale, s.watermarks.stale = nil, true, true
}

func (s *Store) newLog(tp event.TopicPartition, cfg Config) *Log {
	return &Log{host: s.host, store: s, name: tp, config: cfg, flush: flushState{syncedAt: s.host.Wall()}, dir: folder{s.dir.disk, s.dir.join(folderName(tp))}}
}

// Create makes an empty log. It syncs nothing: the log's first flush does.
func (s *Store) Create(tp event.TopicPartition, topicID [16]byte, cfg Config) (*Log, error) {
	if s.logs[tp] != nil {
		return nil, fmt.Errorf("%s already has a log", tp.Name())
	}
	l := s.newLog(tp, cfg)
	l.topicID = topicID
	err := l.dir.disk.MkdirAll(l.dir.path)
	if err == nil {
		err = cmp.Or(l.dir.put(metadataFile, formatMetadata(topicID)), l.addSegment(0).create(l.dir))
	}
	if err != nil {
		return nil, l.fatal(err)
	}
	s.logs[tp] = l
	s.noteLogsChanged()
	return l, nil
}

// Delete frees the log's name at once, and its files soon. Callbacks that wait on the log still run.
func (s *Store) Delete(l *Log) { s.withdraw(l, deleteSuffix, s.removeFolder) }

// KeepAsStray is Delete for a log that nobody asked to delete: its files stay, under another name, for the operator.
func (s *Store) KeepAsStray(l *Log, why string) {
	s.withdraw(l, strayingSuffix, func(name string) { s.warnOfStray(l, s.finishStraying(name), why) })
}

func (s *Store) finishStraying(name string) (stray string) {
	stray = strings.TrimSuffix(name, temporarySuffix)
	if err := s.dir.rename(name, stray); err != nil {
		s.host.Exit(fmt.Errorf("log directory %s: %w", s.dir.path, err))
	}
	return stray
}

func (s *Store) warnOfStray(l *Log, name, why string) {
	s.host.Emit(event.Warning{Text: fmt.Sprintf("the log of %s was moved to %s, because %s", l.name.Name(), name, why)})
}

// withdraw takes a log out of the store, and gives forgotten the new name of its folder once nothing refers to it.
func (s *Store) withdraw(l *Log, suffix string, forgotten func(name string)) {
	if l.deleted {
		return
	}
	name, err := s.setAside(l, suffix)
	if l.fatal(err) != nil {
		return
	}
	l.deleted = true
	l.setCleanedUpTo(0)
	l.setStart(0)
	delete(s.logs, l.name)
	s.noteLogsChanged()
	s.saveCheckpoints()
	s.startOffsets.save(nil)
	l.whenIdle(func() {
		closeAll(l.segments)
		// Until then the folder warns start-up that the saved start offset is not that of a new log with this name.
		s.startOffsets.save(func() { forgotten(name) })
	})
}

// setAside renames a log's folder to one that no partition can have.
func (s *Store) setAside(l *Log, suffix string) (string, error) {
	random := s.host.Rand()
	name := fmt.Sprintf("%s.%016x%016x%s", asideStem(l.name), random.Uint64(), random.Uint64(), suffix)
	return name, s.dir.disk.Rename(l.dir.path, s.dir.join(name))
}

// asideStem is how the name of a folder that was set aside begins.
func asideStem(tp event.TopicPartition) string {
	const maxTopicBytes = 200 // leaves room for the rest in a name of 255
	tp.Topic = tp.Topic[:min(len(tp.Topic), maxTopicBytes)]
	return folderName(tp)
}

// removeFolder first makes the folder's new name durable, lest a power loss leave half a log under the old one.
func (s *Store) removeFolder(name string) {
	dir, kept, othersRemain := s.dir, strings.TrimSuffix(name, deleteSuffix)+straySuffix, false
	s.background(func() (err error) {
		if err := dir.sync(); err != nil {
			return err
		}
		if othersRemain, err = (folder{dir.disk, dir.join(name)}).removeLogFiles(); err != nil || !othersRemain {
			return err
		}
		return dir.rename(name, kept)
	}, func() {
		if othersRemain {
			s.host.Emit(event.Warning{Text: "a deleted log's folder held files that brokerlab did not write. They are in " + kept})
		}
	})
}

// Close makes every log durable and marks the shutdown as clean. The caller changes no log from then on.
func (s *Store) Close(brokerEpoch int64, done func()) {
	s.closing = true
	for _, alarm := range s.scheduled {
		alarm.Stop()
	}
	s.cleaner.stop(func() { s.closeLogs(brokerEpoch, done) })
}

func (s *Store) closeLogs(brokerEpoch int64, done func()) {
	closeLog := func(l *Log, next func()) { l.whenIdle(func() { l.flushAll(next) }) }
	inParallel(s.Logs(), closeLog, func() {
		s.awaitCheckpoints(func() {
			dir, marker := s.dir, fmt.Appendf(nil, `{"version":0,"brokerEpoch":%d}`, brokerEpoch)
			s.background(func() error { return host.ReplaceFile(dir.disk, dir.join(cleanShutdownFile), marker) }, done)
		})
	})
}

func (s *Store) startSchedule() {
	s.scheduled = []*host.Alarm{host.Every(s.host, cmp.Or(s.config.CheckpointEvery, defaultCheckpointEvery), s.saveCheckpoints)}
	if c := s.config.Schedule; c != (Schedule{}) {
		s.schedule(c.RetentionEvery, s.checkRetention)
		s.schedule(c.FlushEvery, s.flushOverdueLogs)
		s.schedule(c.StartCheckpointEvery, func() { s.startOffsets.save(nil) })
	}
}

func (s *Store) schedule(every time.Duration, task func()) {
	var alarm *host.Alarm
	alarm = host.NewAlarm(s.host, func() {
		if 0 < every && every < settings.Forever {
			alarm.Set(every)
		}
		task()
	})
	alarm.Set(s.config.Schedule.InitialDelay)
	s.scheduled = append(s.scheduled, alarm)
}

func (s *Store) saveCheckpoints() {
	s.recoveryPoints.save(nil)
	s.watermarks.save(nil)
	s.cleanedOffsets.save(nil)
}

func (s *Store) awaitCheckpoints(done func()) {
	s.recoveryPoints.save(func() {
		s.watermarks.save(func() { s.cleanedOffsets.save(func() { s.startOffsets.save(done) }) })
	})
}

// background runs a job whose failure ends the node.
func (s *Store) background(job func() error, done func()) {
	var err error
	s.host.Background(func() { err = job() }, func() {
		if err != nil {
			s.host.Exit(fmt.Errorf("log directory %s: %w", s.dir.path, err))
			return
		}
		done()
	})
}

// inParallel works on parallelLogs items at a time. Each piece of work calls next in a later turn.
func inParallel[T any](items []T, work func(item T, next func()), done func()) {
	workers := parallelLogs
	var next func()
	next = func() {
		if len(items) > 0 {
			item := items[0]
			items = items[1:]
			work(item, next)
		} else if workers--; workers == 0 {
			done()
		}
	}
	for range parallelLogs {
		next()
	}
}
