package log

import (
	"cmp"
	"encoding/json"
	"path"

	"github.com/brokerlab/brokerlab/internal/event"
	"github.com/brokerlab/brokerlab/internal/host"
	"github.com/brokerlab/brokerlab/internal/rare"
)

// opening is what the store's directory held at start-up.
type opening struct {
	store            *Store
	defaults         Config
	clean            bool
	brokerEpoch      int64
	partitions       []event.TopicPartition
	doomed, straying []string
	recoveryPoints   map[event.TopicPartition]int64
	watermarks       map[event.TopicPartition]int64
	cleanedOffsets   map[event.TopicPartition]int64
	startOffsets     map[event.TopicPartition]int64
	// deleted has the stems of the doomed and the straying folders.
	deleted map[string]bool
}

// OpenStore loads and recovers every partition's folder, creating the directory if need be.
func OpenStore(h host.Host, cfg StoreConfig, done func(*Store)) {
	s := &Store{host: h, config: cfg, dir: folder{h.Disk(), path.Clean(cfg.Dir)}, logs: map[event.TopicPartition]*Log{}, loading: true}
	s.loadedEnds = map[event.TopicPartition]int64{}
	s.recoveryPoints = checkpoint{store: s, name: recoveryPointFile, offsetOf: (*Log).recoveryPoint}
	s.watermarks = checkpoint{store: s, name: watermarkFile, offsetOf: (*Log).HighWatermark}
	s.cleanedOffsets = checkpoint{store: s, name: cleanerFile, offsetOf: (*Log).cleanerCheckpoint}
	s.startOffsets = checkpoint{store: s, name: startOffsetFile, offsetOf: (*Log).startCheckpoint}
	o := &opening{store: s, deleted: map[string]bool{}, defaults: defaultConfig(), brokerEpoch: -1}
	s.background(o.listFolders, func() {
		inParallel(o.partitions, o.load, func() {
			s.loading, s.previousEpoch = false, o.brokerEpoch
			s.noteLogsChanged()
			s.cleanedOffsets.stale = s.cleanedOffsets.written != nil
			s.startOffsets.stale = s.startOffsets.written != nil
			s.awaitCheckpoints(func() {
				for _, name := range o.doomed {
					s.removeFolder(name)
				}
				for _, name := range o.straying {
					s.finishStraying(name)
				}
				s.startSchedule()
				s.cleaner = startCleaner(s)
				done(s)
			})
		})
	})
}

// listFolders runs as a job.
func (o *opening) listFolders() (err error) {
	s, dir := o.store, o.store.dir
	if err := dir.disk.MkdirAll(dir.path); err != nil {
		return err
	}
	if err := o.takeMarker(); err != nil {
		return err
	}
	if o.recoveryPoints, err = s.recoveryPoints.load(); err != nil {
		return err
	}
	if o.watermarks, err = s.watermarks.load(); err != nil {
		return err
	}
	if o.cleanedOffsets, err = s.cleanedOffsets.load(); err != nil {
		return err
	}
	if o.startOffsets, err = s.startOffsets.load(); err != nil {
		return err
	}
	// Until a first checkpoint is written the directory, and those above it, may be new.
	for child := dir.path; s.watermarks.written == nil && path.Dir(child) != child; child = path.Dir(child) {
		if err := dir.disk.SyncDir(path.Dir(child)); err != nil && child == dir.path {
			return err // one further up may well be closed to this user, and then is not new
		}
	}
	entries, err := dir.disk.List(dir.path)
	for _, e := range entries {
		if tp, ok := parseFolderName(e.Name); ok && e.IsDir {
			o.partitions = append(o.partitions, tp)
		} else if stem, ok := parseAsideName(e.Name, deleteSuffix); ok && e.IsDir {
			o.doomed, o.deleted[stem] = append(o.doomed, e.Name), true
		} else if stem, ok := parseAsideName(e.Name, strayingSuffix); ok && e.IsDir {
			o.straying, o.deleted[stem] = append(o.straying, e.Name), true
		}
	}
	return err
}

// takeMarker reads the mark of a clean shutdown, and durably removes it before anything else changes.
func (o *opening) takeMarker() error {
	dir := o.store.dir
	data, err := dir.read(cleanShutdownFile)
	if err != nil {
		return err
	}
	var marker struct {
		BrokerEpoch int64 `json:"brokerEpoch"`
	}
	if o.clean = json.Unmarshal(data, &marker) == nil; o.clean {
		o.brokerEpoch = marker.BrokerEpoch
	}
	return cmp.Or(dir.disk.Remove(dir.join(cleanShutdownFile)), dir.sync())
}

func (o *opening) load(tp event.TopicPartition, next func()) {
	s := o.store
	r := &recovery{Log: s.newLog(tp, o.defaults), checkpoint: o.recoveryPoints[tp], unclean: !o.clean}
	if !o.deleted[asideStem(tp)] {
		r.savedStart = max(o.startOffsets[tp], 0)
	}
	s.background(r.load, func() {
		if r.stray != "" {
			o.discard(r, next)
			return
		}
		end, start := r.segments[r.last].end, r.savedStart
		if r.cut || end < max(r.checkpoint, start) {
			o.brokerEpoch = -1
		}
		s.logs[tp], s.loadedEnds[tp] = r.Log, end
		r.cleaning.upTo, r.start = min(o.cleanedOffsets[tp], end), min(start, end)
		r.finish(o.watermarks[tp], func() {
			if start > end {
				r.reset(start, event.StartByCheckpoint, next)
			} else {
				next()
			}
		})
	})
}

// discard sets aside a folder that is not a whole log, and keeps it for the operator if it holds records.
// One that holds no file of a log stays where it is.
func (o *opening) discard(r *recovery, next func()) {
	s, suffix := o.store, deleteSuffix
	if r.hasData() {
		suffix = straySuffix
	}
	if r.hasData() || r.checkpoint > 0 {
		o.brokerEpoch = -1
	}
	if r.notALog {
		next()
		return
	}
	name, err := s.setAside(r.Log, suffix)
	if r.fatal(err) != nil {
		return
	}
	if suffix == straySuffix {
		s.host.Emit(rare.RecoverySetsLogAside)
		s.warnOfStray(r.Log, name, r.stray)
	} else {
		s.removeFolder(name)
	}
	next()
}
