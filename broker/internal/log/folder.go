package log

import (
	"encoding/base64"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"strconv"
	"strings"

	"github.com/brokerlab/brokerlab/internal/event"
	"github.com/brokerlab/brokerlab/internal/host"
)

const (
	logSuffix        = ".log"
	indexSuffix      = ".index"
	timeIndexSuffix  = ".timeindex"
	abortIndexSuffix = ".txnindex"
	snapshotSuffix   = ".snapshot"
	doomedSuffix     = ".deleted"
	temporarySuffix  = ".tmp"
	cleanedSuffix    = ".cleaned"
	swapSuffix       = ".swap"

	metadataFile = "partition.metadata"
	epochFile    = "leader-epoch-checkpoint"
	// cuttingFile is there while a truncation may leave, as the last segment, a file that was once cut.
	cuttingFile = "truncation-in-progress"
)

// folder is a partition's directory.
type folder struct {
	disk host.Disk
	path string
}

func folderName(tp event.TopicPartition) string { return fmt.Sprintf("%s-%d", tp.Topic, tp.Partition) }

func parseFolderName(name string) (event.TopicPartition, bool) {
	dash := strings.LastIndexByte(name, '-')
	partition, err := strconv.ParseInt(name[dash+1:], 10, 32)
	if dash <= 0 || err != nil {
		return event.TopicPartition{}, false
	}
	tp := event.TopicPartition{Topic: name[:dash], Partition: int32(partition)}
	return tp, folderName(tp) == name && tp.Topic != "__cluster_metadata"
}

func numbered(offset int64, suffix string) string { return fmt.Sprintf("%020d%s", offset, suffix) }

func parseNumbered(name, suffix string) (int64, bool) {
	digits, ok := strings.CutSuffix(name, suffix)
	offset, err := strconv.ParseInt(digits, 10, 64)
	return offset, ok && err == nil && offset >= 0 && len(digits) == 20
}

func (f folder) join(name string) string { return path.Join(f.path, name) }

func (f folder) sync() error { return f.disk.SyncDir(f.path) }

func (f folder) rename(from, to string) error { return f.disk.Rename(f.join(from), f.join(to)) }

// write creates a file with the given contents, unsynced, and leaves it open.
func (f folder) write(name string, data []byte) (host.File, error) {
	file, err := f.disk.Create(f.join(name))
	if err != nil {
		return nil, err
	}
	if err := file.Append(data); err != nil {
		file.Close()
		return nil, err
	}
	return file, nil
}

// put is write for a file that needs no sync.
func (f folder) put(name string, data []byte) error {
	file, err := f.write(name, data)
	if err == nil {
		file.Close()
	}
	return err
}

// read returns nil for a missing file.
func (f folder) read(name string) ([]byte, error) {
	data, err := host.ReadFile(f.disk, f.join(name))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return data, err
}

func formatMetadata(topicID [16]byte) []byte {
	return []byte("version: 0\ntopic_id: " + base64.RawURLEncoding.EncodeToString(topicID[:]))
}

func parseMetadata(data []byte) (topicID [16]byte, ok bool) {
	words := splitWords(data)
	if len(words) != 4 || words[1] != "0" || words[2] != "topic_id:" {
		return topicID, false
	}
	id, err := base64.RawURLEncoding.DecodeString(words[3])
	if err != nil || len(id) != len(topicID) {
		return topicID, false
	}
	return [16]byte(id), true
}

// splitWords reads Kafka's small text files, which operators sometimes edit.
func splitWords(data []byte) []string {
	return strings.Fields(strings.TrimPrefix(string(data), "\ufeff"))
}

// parseTable reads the layout of checkpoints: version 0, a count of rows, and the rows.
func parseTable(data []byte, columns int) (cells []string, ok bool) {
	words := splitWords(data)
	if len(words) < 2 || words[0] != "0" {
		return nil, false
	}
	cells = words[2:]
	return cells, len(cells)%columns == 0 && words[1] == strconv.Itoa(len(cells)/columns)
}
