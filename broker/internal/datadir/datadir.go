// Package datadir keeps the stamp that says whose a data folder is: its format, its node and its cluster.
//
// The stamp is the file meta.properties. It keeps a node from taking another node's logs for its own, and from joining
// another cluster, whose metadata would give it none of the partitions that it holds. A folder is stamped when its node
// first joins a cluster, so a start that was refused binds it to nothing.
package datadir

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"strconv"

	"github.com/magiconair/properties"

	"github.com/brokerlab/brokerlab/internal/host"
)

const (
	// StampFile has Kafka's name, so that each program finds the other's and can tell that it is not its own.
	StampFile = "meta.properties"

	formatKey = "brokerlab.format.version"
	format    = 1
)

// Folder is a data folder that its node may use.
type Folder struct {
	host      host.Host
	dir       string
	node      int32
	clusterID string
}

// Open checks the folder's stamp, or that one without a stamp is unused, and changes nothing. A refusal ends the node.
func Open(h host.Host, dir string, node int32, done func(*Folder)) {
	f, disk := &Folder{host: h, dir: dir, node: node}, h.Disk()
	f.background(func() error {
		text, err := host.ReadFile(disk, path.Join(dir, StampFile))
		if errors.Is(err, fs.ErrNotExist) {
			return checkUnused(disk, dir)
		}
		if err == nil {
			f.clusterID, err = readStamp(text, node)
		}
		return err
	}, func() { done(f) })
}

func readStamp(text []byte, node int32) (clusterID string, err error) {
	const damaged = "its " + StampFile + " is damaged: restore it, or set log.dirs to another folder"
	loader := properties.Loader{Encoding: properties.UTF8, DisableExpansion: true}
	loaded, err := loader.LoadBytes(text)
	if err != nil {
		return "", fmt.Errorf("%s (%w)", damaged, err)
	}
	stamp := loaded.Map()
	version, versionErr := strconv.Atoi(stamp[formatKey])
	owner, ownerErr := strconv.Atoi(stamp["node.id"])
	switch {
	case stamp[formatKey] == "" && stamp["version"] != "":
		return "", errors.New("it was formatted by Apache Kafka, whose metadata brokerlab cannot read: " +
			"set log.dirs to another folder, which needs no format step")
	case version > format:
		return "", fmt.Errorf("it has format version %d, and this build reads version %d: use a later brokerlab", version, format)
	case versionErr != nil || version < format || ownerErr != nil || stamp["cluster.id"] == "":
		return "", errors.New(damaged)
	case owner != int(node):
		return "", fmt.Errorf("it belongs to node %d, and this is node %d: set node.id=%d, or set log.dirs to another folder", owner, node, owner)
	}
	return stamp["cluster.id"], nil
}

// ClusterID is empty until the folder is stamped.
func (f *Folder) ClusterID() string { return f.clusterID }

// Stamp durably binds a folder that exists, and has no stamp, to a cluster.
func (f *Folder) Stamp(clusterID string, done func()) {
	f.clusterID = clusterID
	disk, text := f.host.Disk(), fmt.Appendf(nil, "%s=%d\nnode.id=%d\ncluster.id=%s\n", formatKey, format, f.node, clusterID)
	f.background(func() error { return host.ReplaceFile(disk, path.Join(f.dir, StampFile), text) }, done)
}

// Foreign is the refusal of this folder by whoever is of another cluster.
func (f *Folder) Foreign(who string) error {
	return fmt.Errorf("data folder %s: it belongs to cluster %s, and %s is of another cluster: "+
		"set log.dirs to this cluster's folder or a new one, or correct the quorum's address", f.dir, f.clusterID, who)
}

func (f *Folder) background(job func() error, done func()) {
	var err error
	f.host.Background(func() { err = job() }, func() {
		if err != nil {
			f.host.Exit(fmt.Errorf("data folder %s: %w", f.dir, err))
			return
		}
		done()
	})
}
