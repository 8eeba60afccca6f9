package broker

import (
	"github.com/brokerlab/brokerlab/broker/internal/datadir"
	"github.com/brokerlab/brokerlab/internal/host"
)

// Names inside log.dirs.
const (
	// StampFile names the folder's format, node and cluster once the node has joined one.
	StampFile = datadir.StampFile
	// QuorumFolder holds a voter's metadata log.
	QuorumFolder = datadir.QuorumFolder
	// QuorumAddressesFile lists the controllers' addresses when they were picked rather than given.
	QuorumAddressesFile = datadir.QuorumAddressesFile
)

// CheckOwnership refuses a data folder that holds anything which brokerlab did not write.
func CheckOwnership(disk host.Disk, dir string) error { return datadir.CheckOwnership(disk, dir) }

// Wipe empties the data folder of a node that has ended, except for QuorumFolder.
func Wipe(disk host.Disk, dir string) error { return datadir.Wipe(disk, dir) }
