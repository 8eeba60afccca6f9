package main

import "runtime"

// heapPaddingBytes is how much garbage a server may gather beyond what the collector allows by itself.
const heapPaddingBytes = 12 << 20

// padHeap makes collections rarer until release is called. A node keeps so little that the collector, which runs
// whenever the heap has doubled, would hardly rest. The padding counts as kept, and is never touched, so is not resident.
func padHeap() (release func()) {
	padding := make([]byte, heapPaddingBytes)
	return func() { runtime.KeepAlive(padding) }
}
