package observe

import (
	"context"
	"errors"
	"maps"
	"sync"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
)

// abandonAfter ends a question that is long overdue, in case its connection died without a word.
const abandonAfter = 10 * time.Second

var errSilent = errors.New("it does not answer")

// subject is what a line is for. A broker answers each connection in order, so questions that may wait for other
// nodes have lines of their own.
type subject string

const (
	aboutBroker subject = "broker"
	aboutGroups subject = "groups"
	aboutMoves  subject = "reassignments"
)

type lineKey struct {
	addr    string
	subject subject
}

// line carries one question at a time to one address.
type line struct {
	client *kgo.Client
	busy   atomic.Bool
}

// lines is the observer's connections.
type lines struct {
	ctx     context.Context
	options Options
	asking  sync.WaitGroup

	mu   sync.Mutex
	open map[lineKey]*line
}

func (ls *lines) get(key lineKey) (*line, error) {
	ls.mu.Lock()
	defer ls.mu.Unlock()
	if ls.open[key] == nil {
		client, err := ls.options.connect(ls.ctx, key.addr)
		if err != nil {
			return nil, err
		}
		ls.open[key] = &line{client: client}
	}
	return ls.open[key], nil
}

// keep closes the lines to every address that is not wanted.
func (ls *lines) keep(wanted func(addr string) bool) {
	ls.mu.Lock()
	defer ls.mu.Unlock()
	maps.DeleteFunc(ls.open, func(key lineKey, l *line) bool {
		if wanted(key.addr) {
			return false
		}
		l.client.Close()
		return true
	})
}

func (ls *lines) close() {
	ls.keep(func(string) bool { return false })
	ls.asking.Wait()
}

// ask waits for an answer as long as patience lasts. A question that is overdue stays on its line, and later ones
// fail at once until it ends: so silence delays one poll, not each, and is seen to end as soon as it does.
func ask[T any](ls *lines, key lineKey, patience time.Duration, question func(context.Context, *kgo.Broker) (T, error)) (T, error) {
	var none T
	l, err := ls.get(key)
	if err != nil {
		return none, err
	}
	if l.busy.Swap(true) {
		return none, errSilent
	}
	var answer T
	done := make(chan error, 1)
	ls.asking.Go(func() {
		ctx, cancel := context.WithTimeout(ls.ctx, patience+abandonAfter)
		defer cancel()
		var err error
		answer, err = question(ctx, l.client.SeedBrokers()[0])
		l.busy.Store(false)
		done <- err
	})
	select {
	case err := <-done:
		return answer, err
	case <-time.After(patience):
		return none, errSilent
	}
}
