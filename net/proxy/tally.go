package proxy

import (
	"maps"
	"slices"
)

// maxCallers bounds the names that Callers remembers.
const maxCallers = 10_000

// tally counts the connections on some links.
type tally struct {
	matches func(dialler, listener string) bool
	count   int
}

// register notes a connection whose caller has been named, until closed is called.
func (p *Proxy) register(l link) (closed func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.open[l]++
	if len(p.callers) < maxCallers {
		p.callers[l.from] = true
	}
	for _, t := range p.tallies {
		if t.matches(l.from, l.to) {
			t.count++
		}
	}
	return func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		if p.open[l]--; p.open[l] == 0 {
			delete(p.open, l)
		}
	}
}

// Tally counts the connections that match: those open now, and those that open before stop is called. Matches must
// not call the proxy.
func (p *Proxy) Tally(matches func(dialler, listener string) bool) (count func() int, stop func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	added := &tally{matches: matches}
	for l, connections := range p.open {
		if matches(l.from, l.to) {
			added.count += connections
		}
	}
	p.tallies = append(p.tallies, added)
	count = func() int {
		p.mu.Lock()
		defer p.mu.Unlock()
		return added.count
	}
	return count, func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.tallies = slices.DeleteFunc(p.tallies, func(t *tally) bool { return t == added })
	}
}

// Callers lists the first 10,000 machines that have sent a request, sorted.
func (p *Proxy) Callers() []string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Sorted(maps.Keys(p.callers))
}
