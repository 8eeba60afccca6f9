package sched

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"math/bits"
	"math/rand/v2"
	"time"
)

// Stream returns the random stream of one named thing, which depends on nothing but the seed and the name.
func Stream(seed uint64, name string) *rand.Rand {
	sum := sha256.Sum256(append(binary.BigEndian.AppendUint64(nil, seed), name...))
	return rand.New(rand.NewPCG(binary.BigEndian.Uint64(sum[:]), binary.BigEndian.Uint64(sum[8:])))
}

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// Checksum is the CRC-32C of data.
func Checksum(data []byte) uint32 { return crc32.Checksum(data, castagnoli) }

// Trace is a running hash of what happened, where and when. It tells runs apart, and is no defence against forgery.
type Trace struct{ sum uint64 }

// Add folds in one happening.
func (t *Trace) Add(at time.Duration, place uint32, data []byte) {
	t.mix(uint64(at))
	t.mix(uint64(place)<<32 | uint64(Checksum(data)))
}

func (t *Trace) mix(word uint64) {
	const golden = 0x9e3779b97f4a7c15
	t.sum = bits.RotateLeft64((t.sum^word)*golden, 31) + golden
}

// String is the hash in hexadecimal.
func (t *Trace) String() string { return fmt.Sprintf("%016x", t.sum) }
