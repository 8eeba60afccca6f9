package live

import (
	"bytes"
	"testing"

	"github.com/brokerlab/brokerlab/internal/host"
)

func TestRecyclingChangesNeitherLaterFramesNorKeptOnes(t *testing.T) {
	var kept []byte
	p := connect(t, newRig(t, Options{}).serve(func(c host.Conn, frame []byte) {
		switch {
		case kept == nil:
			kept = frame
			echo(c, frame)
		case len(frame) == 0:
			echo(c, kept)
		default:
			echo(c, bytes.Clone(frame))
			host.Recycle(c, frame)
		}
	}))
	p.roundTrip(pattern(8000))
	for i, size := range []int{8192, 4097, 8000, 2049, 100_000, 128 << 10, 70_000, 4 << 20, 4<<20 + 1, 3 << 20, 5000} {
		p.roundTrip(bytes.Repeat([]byte{byte(i)}, size))
	}
	p.send(nil)
	p.expect(pattern(8000))
}

func TestRoundingABufferUpKeepsItsLimit(t *testing.T) {
	for _, c := range []struct{ size, limit, want int }{
		{1, 32 << 10, 1}, {2049, 32 << 10, 4096}, {32 << 10, 32 << 10, 32 << 10},
		{70_000, 80_000, 80_000}, {70_000, 1 << 20, 128 << 10}, {4<<20 + 1, 64 << 20, 4<<20 + 1},
	} {
		if got := bufferBytes(c.size, c.limit); got != c.want {
			t.Errorf("%d bytes under a limit of %d get %d, want %d", c.size, c.limit, got, c.want)
		}
	}
}
