package quorum

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"

	pb "go.etcd.io/raft/v3/raftpb"
)

// The file is walMagic, a version byte, and frames. A frame is the length of its body, the CRC-32 of that length,
// the CRC-32 of the body, and the body: raft messages that each hold a term, a vote and entries. The first frame
// comes with the file, atomically, and also holds the node's id and the snapshot.
const (
	walMagic         = "brokerlab quorum"
	walVersion       = 1
	frameHeaderBytes = 12
)

func walHeader() []byte { return append([]byte(walMagic), walVersion) }

func appendFrame(dst, body []byte) []byte {
	dst = binary.BigEndian.AppendUint32(dst, uint32(len(body)))
	dst = binary.BigEndian.AppendUint32(dst, crc32.ChecksumIEEE(dst[len(dst)-4:]))
	dst = binary.BigEndian.AppendUint32(dst, crc32.ChecksumIEEE(body))
	return append(dst, body...)
}

// readFrame returns the body of the frame at the start of data, or nil if no intact frame starts there.
func readFrame(data []byte) []byte {
	if len(data) <= frameHeaderBytes || crc32.ChecksumIEEE(data[:4]) != binary.BigEndian.Uint32(data[4:]) {
		return nil
	}
	length, rest := uint64(binary.BigEndian.Uint32(data)), data[frameHeaderBytes:]
	if length == 0 || length > uint64(len(rest)) || crc32.ChecksumIEEE(rest[:length]) != binary.BigEndian.Uint32(data[8:]) {
		return nil
	}
	return rest[:length]
}

// decodeWAL drops a torn last frame, which was never synced and so never acknowledged. Damage before an intact
// frame is no tear: going on would take back votes and entries that the quorum counts on.
func decodeWAL(data []byte) ([]*pb.Message, error) {
	rest, ok := bytes.CutPrefix(data, []byte(walMagic))
	if !ok || len(rest) == 0 {
		return nil, errors.New("it is not a brokerlab metadata log")
	}
	if rest[0] != walVersion {
		return nil, fmt.Errorf("it has format version %d, and this release reads version %d", rest[0], walVersion)
	}
	rest = rest[1:]
	var updates []*pb.Message
	for body := readFrame(rest); body != nil; body = readFrame(rest) {
		messages, err := readMessages(body)
		if err != nil {
			return nil, err
		}
		updates, rest = append(updates, messages...), rest[frameHeaderBytes+len(body):]
	}
	if len(updates) == 0 || holdsFrame(rest) {
		return nil, fmt.Errorf("it is damaged at byte %d; if a majority of the voters is intact, remove it and this voter will copy theirs", len(data)-len(rest))
	}
	return updates, nil
}

func holdsFrame(data []byte) bool {
	for start := range data {
		if readFrame(data[start:]) != nil {
			return true
		}
	}
	return false
}
