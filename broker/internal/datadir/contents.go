package datadir

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/brokerlab/brokerlab/broker/internal/log"
	"github.com/brokerlab/brokerlab/internal/host"
)

// The names in a data folder, beside the stamp and those of package log.
const (
	// QuorumFolder holds a voter's metadata log.
	QuorumFolder = "__cluster_metadata-0"
	// QuorumAddressesFile lists the controllers' addresses when they were picked rather than given.
	QuorumAddressesFile = "quorum-addresses"
	lockFile            = ".lock"
	// lostAndFound comes with a freshly formatted volume.
	lostAndFound = "lost+found"
)

// precedesStamp reports whether a folder can hold an entry before its node has joined a cluster, or after a wipe.
func precedesStamp(e host.DirEntry) bool {
	if e.IsDir {
		return e.Name == QuorumFolder || e.Name == lostAndFound
	}
	name := strings.TrimSuffix(e.Name, ".tmp")
	return name == StampFile || name == QuorumAddressesFile || name == lockFile || log.IsStoreFile(e.Name)
}

// checkUnused refuses a folder with no stamp that is somebody's all the same.
func checkUnused(disk host.Disk, dir string) error {
	entries, err := disk.List(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if entries = slices.DeleteFunc(entries, precedesStamp); len(entries) == 0 {
		return err
	}
	held := strconv.Quote(entries[0].Name)
	if len(entries) > 1 {
		held += fmt.Sprintf(" and %d more", len(entries)-1)
	}
	return fmt.Errorf("it has no %[1]s, and yet it holds %[2]s: set log.dirs to a new or an empty folder. "+
		"If these are a node's partitions, restore its %[1]s", StampFile, held)
}

// CheckOwnership refuses a data folder that holds anything which brokerlab did not write.
func CheckOwnership(disk host.Disk, dir string) error {
	entries, err := disk.List(dir)
	for _, e := range slices.DeleteFunc(entries, precedesStamp) {
		if !e.IsDir || !log.IsLogFolder(e.Name) {
			return notOurs(path.Join(dir, e.Name))
		}
		files, err := disk.List(path.Join(dir, e.Name))
		if err != nil && !errors.Is(err, fs.ErrNotExist) { // A running node may have removed it meanwhile.
			return err
		}
		if files = slices.DeleteFunc(files, log.IsLogFile); len(files) > 0 {
			return notOurs(path.Join(dir, e.Name, files[0].Name))
		}
	}
	return err
}

func notOurs(name string) error {
	return fmt.Errorf("brokerlab did not write %q, and will not remove it: move it out of the data folder", name)
}

// Wipe empties a data folder whose node has ended. It spares the quorum's folder, since Raft is not safe with a voter
// that forgets its votes and its log. The stamp goes last, so that a wipe which is cut short leaves a usable folder.
func Wipe(disk host.Disk, dir string) error {
	entries, err := disk.List(dir)
	for _, e := range entries {
		if err == nil && !slices.Contains([]string{QuorumFolder, lostAndFound, StampFile}, e.Name) {
			err = disk.Remove(path.Join(dir, e.Name))
		}
	}
	if err != nil {
		return err
	}
	return disk.Remove(path.Join(dir, StampFile))
}
