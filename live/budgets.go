package live

import (
	"container/list"
	"sync"
)

// unreadBudget bounds the memory of frames between their first byte and their turn. Frames that have half arrived
// could use it all up and wait for one another, so one at a time may overdraw it.
type unreadBudget struct {
	limitBytes int

	mu        sync.Mutex
	usedBytes int
	overdrawn bool
	// freed, if anyone waits, is closed when memory comes back.
	freed chan struct{}
}

// unreadDebt is one frame's share.
type unreadDebt struct {
	bytes     int
	overdrawn bool
}

// charge raises a debt to the given total, waiting for room with await. It reports false if await does.
func (b *unreadBudget) charge(debt *unreadDebt, totalBytes int, await func(<-chan struct{}) bool) bool {
	for {
		b.mu.Lock()
		used := b.usedBytes + totalBytes - debt.bytes
		if used > b.limitBytes && !b.overdrawn {
			b.overdrawn, debt.overdrawn = true, true
		}
		if used <= b.limitBytes || debt.overdrawn {
			b.usedBytes, debt.bytes = used, totalBytes
			b.mu.Unlock()
			return true
		}
		if b.freed == nil {
			b.freed = make(chan struct{})
		}
		freed := b.freed
		b.mu.Unlock()
		if !await(freed) {
			return false
		}
	}
}

func (b *unreadBudget) settle(debt *unreadDebt) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.usedBytes -= debt.bytes
	b.overdrawn = b.overdrawn && !debt.overdrawn
	*debt = unreadDebt{}
	if b.freed != nil {
		close(b.freed)
		b.freed = nil
	}
}

// unsentBudget bounds the memory of frames that wait for slow peers. A turn cannot wait, so the budget is kept by
// giving up on peers.
type unsentBudget struct {
	limitBytes int

	mu        sync.Mutex
	usedBytes int
	// debts is in the order in which the peers fell behind.
	debts list.List
}

// unsentDebt is one connection's share.
type unsentDebt struct {
	conn  *conn
	bytes int
	place *list.Element
}

// charge sets a debt to the given total, and resets older debtors until the rest fit.
func (b *unsentBudget) charge(debt *unsentDebt, totalBytes int) {
	var losers []*conn
	b.mu.Lock()
	if debt.place == nil {
		debt.place = b.debts.PushBack(debt)
	}
	b.usedBytes += totalBytes - debt.bytes
	debt.bytes = totalBytes
	for b.usedBytes > b.limitBytes && b.debts.Len() > 1 {
		oldest := b.debts.Front().Value.(*unsentDebt)
		b.forget(oldest)
		losers = append(losers, oldest.conn)
	}
	b.mu.Unlock()
	for _, c := range losers {
		c.reset()
	}
}

func (b *unsentBudget) settle(debt *unsentDebt) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.forget(debt)
}

func (b *unsentBudget) forget(debt *unsentDebt) {
	if debt.place != nil {
		b.debts.Remove(debt.place)
		b.usedBytes -= debt.bytes
		debt.place, debt.bytes = nil, 0
	}
}
