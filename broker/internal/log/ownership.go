package log

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/brokerlab/brokerlab/internal/host"
)

// A data folder may also hold an operator's files, and a folder of theirs may be named as a partition's is. So nothing
// is removed on the strength of where it lies: its own name must be one that this package gives.

// IsStoreFile reports whether a file directly in the data folder is one that a store writes.
func IsStoreFile(name string) bool {
	return slices.Contains([]string{recoveryPointFile, watermarkFile, cleanerFile, startOffsetFile, cleanShutdownFile},
		strings.TrimSuffix(name, temporarySuffix))
}

// IsLogFolder reports whether a folder directly in the data folder is named as a log's is, in use or set aside.
func IsLogFolder(name string) bool {
	_, inUse := parseFolderName(name)
	_, doomed := parseAsideName(name, deleteSuffix)
	_, stray := parseAsideName(strings.TrimSuffix(name, temporarySuffix), straySuffix)
	return inUse || doomed || stray
}

// IsLogFile reports whether an entry of a log's folder is one that a log writes.
func IsLogFile(e host.DirEntry) bool {
	name, _ := cutPassingSuffixes(e.Name)
	_, _, isSwap := parseSwapName(name)
	isNumbered := slices.ContainsFunc([]string{logSuffix, indexSuffix, timeIndexSuffix, abortIndexSuffix, snapshotSuffix},
		func(suffix string) bool {
			_, ok := parseNumbered(name, suffix)
			return ok
		})
	return !e.IsDir && (isSwap || isNumbered || name == metadataFile || name == epochFile || name == cuttingFile)
}

// cutPassingSuffixes takes off what marks a file as half written or as on its way out.
func cutPassingSuffixes(name string) (base string, found bool) {
	base = name
	for _, suffix := range []string{doomedSuffix, temporarySuffix, cleanedSuffix} {
		base = strings.TrimSuffix(base, suffix)
	}
	return base, base != name
}

var asideName = regexp.MustCompile(`^(.+)\.[0-9a-f]{32}$`)

// parseAsideName undoes the naming of setAside.
func parseAsideName(name, suffix string) (stem string, ok bool) {
	name, ok = strings.CutSuffix(name, suffix)
	parts := asideName.FindStringSubmatch(name)
	if !ok || parts == nil {
		return "", false
	}
	_, ok = parseFolderName(parts[1])
	return parts[1], ok
}

// removeLogFiles removes a log's folder or, if it holds anything else, only the log's files in it. It blocks.
func (f folder) removeLogFiles() (othersRemain bool, err error) {
	entries, err := f.disk.List(f.path)
	if err != nil {
		return false, err
	}
	if !slices.ContainsFunc(entries, func(e host.DirEntry) bool { return !IsLogFile(e) }) {
		return false, f.disk.Remove(f.path)
	}
	for _, e := range entries {
		if IsLogFile(e) {
			err = cmp.Or(err, f.disk.Remove(f.join(e.Name)))
		}
	}
	return true, err
}
