package log

import (
	"bytes"
	"slices"
	"testing"

	"github.com/brokerlab/brokerlab/net/batch"
)

// FuzzSegmentRecovery starts a store on any bytes as a segment and its indexes. What it keeps must be a sound prefix
// of the segment that takes appends, and a second start must find nothing to repair.
func FuzzSegmentRecovery(f *testing.F) {
	var sound []byte
	for i := range int64(6) {
		b := build(batch.Options{ProducerID: i%2 - 1, BaseSequence: int32(i)}, 40, 1000+i, 1001)
		b.Place(3*i, int32(i/2))
		sound = append(sound, b...)
	}
	flipped := slices.Clone(sound)
	flipped[len(flipped)/2+30] ^= 1
	for _, segment := range [][]byte{nil, sound, sound[:len(sound)-5], flipped, slices.Concat(sound, sound), make([]byte, 200)} {
		f.Add(segment, []byte(nil), []byte(nil))
		f.Add(segment, sound[:16], sound[:24])
	}
	f.Fuzz(func(t *testing.T, segment, index, timeIndex []byte) {
		r := open(t, smallSegments)
		r.machine.Kill()
		dir := folder{r.machine.Disk(), ordersDir}
		expect(t, "error", dir.put(numbered(0, logSuffix), segment), nil)
		expect(t, "error", dir.put(numbered(0, indexSuffix), index), nil)
		expect(t, "error", dir.put(numbered(0, timeIndexSuffix), timeIndex), nil)

		r.start()
		kept := slices.Concat(r.stored()...)
		expect(t, "what is kept is a prefix", bytes.HasPrefix(segment, kept), true)
		expect(t, "size", r.log.SizeBytes(), int64(len(kept)))
		end := r.log.EndOffset()
		r.fill(1)
		r.stop()
		r.start()
		expect(t, "end", r.log.EndOffset(), end+1)
		expect(t, "events", len(r.events), 0)
	})
}
