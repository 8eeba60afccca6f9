package proxy

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"
	"sync"
	"time"

	"github.com/brokerlab/brokerlab/internal/host"
)

// link is one direction between two machines.
type link struct{ from, to string }

func (l link) back() link { return link{l.to, l.from} }

// mayBe reports whether a link with a stranger at one end could be other.
func (l link) mayBe(other link) bool {
	return l.from == Stranger && l.to == other.to || l.to == Stranger && l.from == other.from
}

type faults struct {
	cuts  int
	delay time.Duration
	// lostPerMillion is whole, so that undoing a loss leaves none.
	lostPerMillion int64
}

func losing(share float64) faults { return faults{lostPerMillion: int64(math.Ceil(share * 1e6))} }

func (f faults) plus(other faults) faults {
	return faults{f.cuts + other.cuts, f.delay + other.delay, f.lostPerMillion + other.lostPerMillion}
}

// Cut implements host.Network.
func (p *Proxy) Cut(from, to string) (undo func()) { return p.impose(link{from, to}, faults{cuts: 1}) }

// Delay implements host.Network.
func (p *Proxy) Delay(from, to string, by time.Duration) (undo func()) {
	return p.impose(link{from, to}, faults{delay: by})
}

// Lose implements host.Network.
func (p *Proxy) Lose(from, to string, share float64) (undo func()) {
	return p.impose(link{from, to}, losing(share))
}

func (p *Proxy) impose(l link, added faults) (undo func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.links[l] == nil {
		p.links[l] = new(faults)
	}
	f := p.links[l]
	*f = f.plus(added)
	return sync.OnceFunc(func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		*f = f.plus(faults{-added.cuts, -added.delay, -added.lostPerMillion})
		p.lifted(added)
	})
}

// lifted wakes those who wait for a cut to end. The lock must be held.
func (p *Proxy) lifted(gone faults) {
	if gone.cuts > 0 {
		close(p.healed)
		p.healed = make(chan struct{})
	}
}

// pattern is faults on links whose ends cannot be listed beforehand.
type pattern struct {
	faults
	matches func(from, to string) bool
}

// CutWhere is Cut for every link that matches, now or later. Matches must not call the proxy.
func (p *Proxy) CutWhere(matches func(from, to string) bool) (undo func()) {
	return p.imposeWhere(&pattern{faults{cuts: 1}, matches})
}

// DelayWhere is Delay for every link that matches, now or later. Matches must not call the proxy.
func (p *Proxy) DelayWhere(matches func(from, to string) bool, by time.Duration) (undo func()) {
	return p.imposeWhere(&pattern{faults{delay: by}, matches})
}

// LoseWhere is Lose for every link that matches, now or later. Matches must not call the proxy.
func (p *Proxy) LoseWhere(matches func(from, to string) bool, share float64) (undo func()) {
	return p.imposeWhere(&pattern{losing(share), matches})
}

func (p *Proxy) imposeWhere(added *pattern) (undo func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.patterns = append(p.patterns, added)
	return func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.patterns = slices.DeleteFunc(p.patterns, func(other *pattern) bool { return other == added })
		p.lifted(added.faults)
	}
}

// faultsOn also returns a channel that closes when some cut ends.
func (p *Proxy) faultsOn(l link) (now faults, healed <-chan struct{}) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if l.from == Stranger || l.to == Stranger {
		for other, f := range p.links {
			if l.mayBe(other) {
				now = faults{now.cuts + f.cuts, max(now.delay, f.delay), max(now.lostPerMillion, f.lostPerMillion)}
			}
		}
	} else if f := p.links[l]; f != nil {
		now = *f
	}
	for _, f := range p.patterns {
		if f.matches(l.from, l.to) {
			now = now.plus(f.faults)
		}
	}
	return now, p.healed
}

// awaitOpen waits until a packet gets over a link: that is not cut, and does not lose it. It returns false if ctx ends the wait.
func (p *Proxy) awaitOpen(ctx context.Context, l link) bool {
	for retransmissions := 0; ; {
		var again <-chan time.Time
		now, healed := p.faultsOn(l)
		switch {
		case now.cuts > 0:
		case now.lostPerMillion > 0 && rand.Int64N(1e6) < now.lostPerMillion:
			again, healed = time.After(host.RetransmissionTimeout(retransmissions)), nil
			retransmissions++
		default:
			return true
		}
		select {
		case <-healed:
		case <-again:
		case <-ctx.Done():
			return false
		}
	}
}

// cross takes as long as a packet would over each link in turn. It returns false if ctx ends a wait.
func (p *Proxy) cross(ctx context.Context, links ...link) bool {
	for _, l := range links {
		if now, _ := p.faultsOn(l); !sleep(ctx, now.delay) || !p.awaitOpen(ctx, l) {
			return false
		}
	}
	return true
}

// sleep returns false if ctx ends the wait.
func sleep(ctx context.Context, d time.Duration) bool {
	if d <= 0 {
		return true
	}
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
		return false
	}
}

type interception struct {
	host.Interception
	fired int
}

func (i *interception) spent() bool { return i.Count > 0 && i.fired == i.Count }

// Intercept implements host.Network. Undoing it leaves alone the requests that it has already picked.
//
// The rule's functions run on the proxy's goroutines. Matches must not call the proxy.
func (p *Proxy) Intercept(rule host.Interception) (undo func()) {
	added := &interception{Interception: rule}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.interceptions = append(p.interceptions, added)
	return func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.interceptions = slices.DeleteFunc(p.interceptions, func(i *interception) bool { return i == added })
	}
}

// pick returns the rules that act on a request, and counts it against each.
func (p *Proxy) pick(l link, request []byte) (rules []host.Interception) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, rule := range p.interceptions {
		if rule.Matches(l.from, l.to, request) {
			rule.fired++
			rules = append(rules, rule.Interception)
		}
	}
	p.interceptions = slices.DeleteFunc(p.interceptions, (*interception).spent)
	return rules
}
