package sched

// Queue is a first-in, first-out queue that reuses its memory. The zero value is empty.
type Queue[T any] struct {
	ring        []T // its length is zero or a power of two
	first, size int
}

// Len is the number of items.
func (q *Queue[T]) Len() int { return q.size }

// At is the item that has i others ahead of it.
func (q *Queue[T]) At(i int) *T { return &q.ring[(q.first+i)&(len(q.ring)-1)] }

// Push adds an item at the back.
func (q *Queue[T]) Push(item T) {
	if q.size == len(q.ring) {
		grown := make([]T, max(2, 2*q.size))
		for i := range q.size {
			grown[i] = *q.At(i)
		}
		q.ring, q.first = grown, 0
	}
	*q.At(q.size) = item
	q.size++
}

// Pop removes the item at the front, which must exist.
func (q *Queue[T]) Pop() T {
	var zero T
	item := q.ring[q.first]
	q.ring[q.first] = zero
	q.first = (q.first + 1) & (len(q.ring) - 1)
	q.size--
	return item
}

// DropLast removes the item at the back, which must exist.
func (q *Queue[T]) DropLast() {
	var zero T
	q.size--
	*q.At(q.size) = zero
}
