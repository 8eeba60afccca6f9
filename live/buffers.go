package live

import (
	"math/bits"
	"sync"
)

// Buffers of 4 KiB to 4 MiB are used again. They come in powers of two, so that one fits the next frame of its kind.
const (
	minBufferShift = 12
	maxBufferShift = 22
)

// spareBuffers has a pool for each size. The collector empties them, so an idle process keeps none.
var spareBuffers [maxBufferShift + 1]sync.Pool

// bufferBytes is the capacity of a buffer for size bytes. It is at most limit, which size must not exceed.
func bufferBytes(size, limit int) int {
	if shift := bits.Len(uint(size - 1)); shift >= minBufferShift && shift <= maxBufferShift {
		return min(1<<shift, limit)
	}
	return size
}

// poolOf is nil for a capacity that is not kept.
func poolOf(capacity int) *sync.Pool {
	if shift := bits.TrailingZeros(uint(capacity)); shift >= minBufferShift && shift <= maxBufferShift && capacity == 1<<shift {
		return &spareBuffers[shift]
	}
	return nil
}

// takeBuffer may return the bytes of an earlier frame.
func takeBuffer(capacity int) []byte {
	if pool := poolOf(capacity); pool != nil {
		if spare, ok := pool.Get().(*[]byte); ok {
			return (*spare)[:capacity]
		}
	}
	return make([]byte, capacity)
}

// Recycle implements host.Recycler.
func (*conn) Recycle(frame []byte) {
	if pool := poolOf(cap(frame)); pool != nil {
		pool.Put(new(frame))
	}
}
