package log

import (
	"cmp"
	"slices"

	"github.com/brokerlab/brokerlab/net/batch"

	"github.com/brokerlab/brokerlab/internal/event"
	"github.com/brokerlab/brokerlab/internal/host"
	"github.com/brokerlab/brokerlab/internal/rare"
)

// recovery loads one log. Its load runs as a job, while nothing else knows of the log.
type recovery struct {
	*Log
	// checkpoint is the log's line in the store's file of recovery points, or 0.
	checkpoint int64
	// savedStart is its line in the file of start offsets, or 0.
	savedStart int64
	unclean    bool

	// sizes has the files of the folder as it was last listed.
	sizes map[string]int64
	// stray says why the folder cannot be used as a log.
	stray string
	// notALog means that the folder holds nothing that a log writes.
	notALog bool
	// cut means that the log ends inside, or with, its segment at position last.
	cut          bool
	last         int
	droppedBytes int64
	// shortened means that records are gone that had been durable.
	shortened bool
	// wasCutting means that a crash interrupted a truncation, so that the last file may be one that was cut.
	wasCutting bool
	// listed holds the file's epochs from the recovery point on, which the scan has yet to confirm.
	listed []epochStart
	// lastRoll is the base of the last segment, with its snapshot, if the scan began in an earlier one.
	lastRoll *pendingRecoveryPoint
}

func (r *recovery) load() error {
	// A killed process may have left changes to names, which a later power loss must not undo.
	if r.unclean {
		if err := r.dir.sync(); err != nil {
			return err
		}
	}
	metadata, err := r.dir.read(metadataFile)
	if err != nil {
		return err
	}
	for limit := r.checkpoint; ; {
		indexedUpTo, err := r.list()
		if err != nil {
			return err
		}
		// A crash while the log began anew has left no segment. An empty one stands in, to be found shorter than the start.
		if len(r.segments) == 0 && r.savedStart > 0 && !r.notALog {
			if err := r.dir.put(numbered(0, logSuffix), nil); err != nil {
				return err
			}
			continue
		}
		if r.findStray(metadata); r.stray != "" {
			return nil
		}
		if r.unclean { // Kafka checks the whole segment that holds the recovery point.
			limit = min(limit, r.segments[r.segmentAt(limit)].base)
		}
		if err := r.choosePoint(min(limit, indexedUpTo)); err != nil {
			return err
		}
		point := r.recoveryPoint()
		if err := r.loadAborted(point); err != nil {
			return err
		}
		if err := r.scan(point); err != nil || r.segments[r.last].end >= point && r.soundBelow(point) {
			return err
		}
		// The damage reaches below the point, so its snapshot and its indexes speak of batches that may be gone.
		r.shortened, limit = true, point-1
		closeAll(r.segments)
	}
}

// soundBelow is false if the scan failed at the indexed batch where it began, which leaves the end unknown.
func (r *recovery) soundBelow(point int64) bool {
	s := r.segments[r.last]
	return s.base >= point || len(s.recent) > 0
}

// list reads the folder, and returns the offset below which every segment has its index files.
func (r *recovery) list() (indexedUpTo int64, err error) {
	entries, err := r.dir.listAfterSwaps()
	if err != nil {
		return 0, err
	}
	entries = slices.DeleteFunc(entries, func(e host.DirEntry) bool { return !IsLogFile(e) })
	r.segments, r.points.offsets, r.notALog = nil, nil, len(entries) == 0
	sizes := make(map[string]int64, len(entries))
	for _, e := range entries {
		sizes[e.Name] = e.Size
		if base, ok := parseNumbered(e.Name, logSuffix); ok {
			if len(r.segments) > 0 {
				r.active().end = base
			}
			r.segments = append(r.segments, &segment{base: base, end: base, sizeBytes: e.Size, maxTimestamp: unknownTime})
		} else if offset, ok := parseNumbered(e.Name, snapshotSuffix); ok {
			r.points.offsets = append(r.points.offsets, offset)
		}
	}
	r.sizes = sizes
	r.wasCutting = r.hasFile(cuttingFile)
	for _, e := range entries {
		if isLeftover(e.Name, sizes) {
			if err := r.dir.disk.Remove(r.dir.join(e.Name)); err != nil {
				return 0, err
			}
		}
	}
	for _, s := range r.segments {
		_, s.hasAbortIndex = sizes[numbered(s.base, abortIndexSuffix)]
	}
	for _, s := range r.segments {
		offsets, hasOffsets := sizes[numbered(s.base, indexSuffix)]
		times, hasTimes := sizes[numbered(s.base, timeIndexSuffix)]
		if !hasOffsets || !hasTimes || offsets%offsetEntryBytes != 0 || times%timeEntryBytes != 0 ||
			sizes[numbered(s.base, abortIndexSuffix)]%abortEntryBytes != 0 {
			return s.base, nil
		}
	}
	return r.checkpoint, nil
}

func (r *recovery) hasFile(name string) bool {
	_, listed := r.sizes[name]
	return listed
}

// isLeftover recognises what a crash leaves of a removal, a replacement or a cleaning.
func isLeftover(name string, present map[string]int64) bool {
	for _, suffix := range []string{indexSuffix, timeIndexSuffix, abortIndexSuffix} {
		if base, ok := parseNumbered(name, suffix); ok {
			_, hasLog := present[numbered(base, logSuffix)]
			return !hasLog
		}
	}
	_, passing := cutPassingSuffixes(name)
	return passing
}

// findStray recognises a folder that lost an essential name to a power loss before its first sync.
func (r *recovery) findStray(metadata []byte) {
	var ok bool
	switch r.topicID, ok = parseMetadata(metadata); {
	case !ok:
		r.stray = "its " + metadataFile + " is missing or damaged"
	case len(r.segments) == 0:
		r.stray = "it has no segment"
	case r.firstBase() > max(r.checkpoint, lastOr(r.points.offsets, 0)):
		r.stray = "its first segments are missing"
	}
}

// choosePoint loads the newest sound snapshot up to limit, with the epochs below it, and withdraws later ones
// and those of segments that are gone.
func (r *recovery) choosePoint(limit int64) error {
	data, err := r.dir.read(epochFile)
	if err != nil {
		return err
	}
	r.epochs = epochs{}
	if !r.epochs.parse(data) || limit < r.firstBase() {
		limit = r.firstBase()
	}
	all := r.points.offsets
	r.producers, r.points.offsets, err = newestSnapshot(r.dir, all[:countUpTo(all, limit)])
	if err != nil {
		return err
	}
	expired := countUpTo(r.points.offsets, r.firstBase()-1)
	withdrawn := slices.Concat(all[:expired], all[len(r.points.offsets):])
	r.points.offsets = r.points.offsets[expired:]
	r.listed = slices.Clone(r.epochs.starts[r.epochs.countBelow(r.recoveryPoint()):])
	r.epochs.dropFrom(r.recoveryPoint())
	if len(withdrawn) == 0 {
		return nil
	}
	for _, name := range snapshotNames(withdrawn) {
		if err := r.dir.disk.Remove(r.dir.join(name)); err != nil {
			return err
		}
	}
	return r.dir.sync()
}

// scan checks the batches from point on, and finds where the log ends.
func (r *recovery) scan(point int64) error {
	r.cut, r.droppedBytes, r.lastRoll = false, 0, nil
	for r.last = r.segmentAt(point); ; r.last++ {
		s := r.segments[r.last]
		fileBytes, later := s.sizeBytes, r.segments[r.last+1:]
		if err := r.scanSegment(s, point); err != nil {
			return err
		}
		r.cut = s.sizeBytes < fileBytes || len(later) > 0 && (later[0].base != s.end || s.sizeBytes == 0)
		if r.cut {
			r.droppedBytes = max(fileBytes-s.sizeBytes, 0)
			for _, dropped := range later {
				r.droppedBytes += dropped.sizeBytes
			}
		}
		if r.cut || len(later) == 0 {
			return nil
		}
		s.recent, r.lastRoll = nil, &pendingRecoveryPoint{s.end, r.producers.encode()}
		if err := s.completeIndexes(r.dir); err != nil {
			return err
		}
	}
}

// scanSegment resumes from the last index entry below point, and rebuilds the indexes from there.
func (r *recovery) scanSegment(s *segment, point int64) error {
	fileBytes := s.sizeBytes
	// A short segment has no index files yet, and to look for them costs as much as to read it.
	if !r.hasFile(numbered(s.base, indexSuffix)) && !r.hasFile(numbered(s.base, timeIndexSuffix)) {
		s.writer = newWriter(newIndexes())
	}
	if err := s.reopen(r.dir); err != nil {
		return err
	}
	w := s.writer
	err := cmp.Or(
		w.offsets.keepSound(func(e entry) bool { return s.base+e.key < point && 0 < e.value && e.value < fileBytes }),
		w.times.keepSound(func(e entry) bool { return s.base+e.value < point }),
		w.trim(),
		s.rewindToIndex(point))
	if err != nil {
		return err
	}
	// An index entry names its batch's last offset, so the first batch may begin below the end so far.
	floor := s.base
	for in := newScanner(s.file, s.sizeBytes, fileBytes, scanReadBytes); ; in.position, floor = s.sizeBytes, s.end {
		b, err := in.whole()
		if err != nil && !isDamage(err) {
			return err
		}
		if b == nil || err != nil || checkOffsets(b, floor) != nil || !s.canIndex(b) {
			return nil
		}
		// No checksum covers the leader epoch. One that falls is torn, and would wipe out the list of those before it.
		if epoch := b.LeaderEpoch(); b.BaseOffset() >= point && epoch >= 0 && epoch < r.LastEpoch() {
			return nil
		}
		s.extend(b, r.config.IndexIntervalBytes)
		if b.BaseOffset() >= point {
			r.assignEpochs(floor, b)
			r.noteProducer(b)
		}
		if err := s.spillIndexes(r.dir); err != nil {
			return err
		}
	}
}

// finish runs in a turn after load. It cuts off what was bad, and finishes the sync that a roll began, without which
// a segment is neither cleaned nor removed. As in Kafka, it does not sync the last segment.
func (r *recovery) finish(highWatermark int64, done func()) {
	l, point := r.Log, r.recoveryPoint()
	l.flush.durable, l.flush.rooted, l.flush.namesChanged = point, point > l.firstBase(), true
	l.highWatermark, l.announcedStart = max(min(highWatermark, l.segments[r.last].end), l.StartOffset()), l.StartOffset()
	l.flush.loadedWatermark = l.highWatermark
	l.producers, l.ended.unreplicated = l.producers.throughSnapshot(l.segments[r.last].end), nil
	l.segments[r.last].writer.openedAt = l.host.Now()
	r.countPaths()
	syncRolled := func() {
		if r.lastRoll != nil {
			l.queueRecoveryPoint(r.lastRoll)
		}
		l.whenIdle(done)
	}
	if r.cut || r.wasCutting {
		l.cutAfter(r.last)
		l.finishCut(syncRolled)
	} else {
		syncRolled()
	}
	if r.cut || r.shortened || r.unclean && l.EndOffset() > point {
		l.host.Emit(event.LogRecovered{
			TopicPartition: l.name, Broker: l.store.config.Broker, EndOffset: l.EndOffset(), DroppedBytes: r.droppedBytes,
			Repaired: r.cut || r.shortened || r.wasCutting,
		})
	}
}

func (r *recovery) hasData() bool {
	return slices.ContainsFunc(r.segments, func(s *segment) bool { return s.sizeBytes > 0 })
}

// countPaths tells what load met, since that runs outside the node's turns.
func (r *recovery) countPaths() {
	switch {
	case r.wasCutting:
		r.host.Emit(rare.RecoveryResumesTruncation)
	case r.shortened:
		r.host.Emit(rare.RecoveryPointWithdrawn)
	case r.cut:
		r.host.Emit(rare.RecoveryCutsDamagedTail)
	case r.unclean && r.EndOffset() > r.recoveryPoint():
		r.host.Emit(rare.RecoveryKeepsSoundTail)
	}
}

// assignEpochs takes the file's word for the epochs that begin in a gap before a batch, which compaction has left. If
// one seemed to begin later, a follower would keep records that the epoch had replaced.
func (r *recovery) assignEpochs(gapFrom int64, b batch.Batch) {
	for ; len(r.listed) > 0 && r.listed[0].offset < b.BaseOffset(); r.listed = r.listed[1:] {
		if start := r.listed[0]; start.offset >= gapFrom && r.LastEpoch() < start.epoch && start.epoch <= b.LeaderEpoch() {
			r.epochs.assign(start.epoch, start.offset)
		}
	}
	r.epochs.assign(b.LeaderEpoch(), b.BaseOffset())
}
