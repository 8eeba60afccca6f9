package quorum

import (
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/brokerlab/brokerlab/internal/host"
	"github.com/brokerlab/brokerlab/net/wire"
)

// The limits on the polls that one controller holds. A broker has one at a time.
const (
	maxWaitingPolls = 10_000
	maxPollWait     = 30 * time.Second
)

// Follow keeps a replica up to date with the committed log, for as long as the node lives, by polling the active
// controller. The replica starts from nothing, and is stale for as long as no active controller can be reached.
func Follow(h host.Host, config LinkConfig, replica Replica) *Follower {
	f := &Follower{node: anonymous, link: NewLink(h, config), replica: replica, active: noVoter}
	if config.Node != nil {
		f.node = *config.Node
	}
	f.poll()
	return f
}

const noVoter = -1

// Follower is a node's reading of the log, which also tells it where the active controller is.
type Follower struct {
	// CaughtUp, if set, is called once, when a controller first has nothing more to give.
	CaughtUp func()

	node    int32
	link    *Link
	replica Replica
	applied uint64
	// active is the index of the voter that last answered as the active controller, or noVoter.
	active int
}

func (f *Follower) poll() {
	const giveUpAfter = time.Hour // and start again
	notActive := func(resp kmsg.Response) bool { return resp.(*pollResponse).notActive }
	req := &pollRequest{node: f.node, after: f.applied, maxWait: f.link.attemptTimeout / 2}
	if f.CaughtUp != nil {
		req.maxWait = 0
	}
	f.link.Do(req, giveUpAfter, notActive, func(resp kmsg.Response, err error) {
		if err == nil {
			f.active = f.link.current
			f.apply(resp.(*pollResponse))
		}
		f.poll()
	})
}

func (f *Follower) apply(resp *pollResponse) {
	if caughtUp := f.CaughtUp; caughtUp != nil && resp.snapshot.index == 0 && len(resp.entries) == 0 {
		f.CaughtUp = nil
		caughtUp()
	}
	if resp.snapshot.index != 0 {
		f.applied = resp.snapshot.index
		f.replica.Restore(f.applied, resp.snapshot.data)
	}
	for _, entry := range resp.entries {
		f.applied = entry.index
		if len(entry.data) > 0 {
			f.replica.Apply(entry.index, entry.data)
		}
	}
}

// feed is the controller's side of Follow. It hands out only what its voter has applied, so even a deposed
// controller tells no lies.
type feed struct {
	voter     *Voter
	waiting   []*waitingPoll
	published uint64
	observers map[int32]progress
}

type waitingPoll struct {
	call    *wire.Call
	after   uint64
	timeout host.Timer
}

// ServePoll answers a request of Follow.
func (v *Voter) ServePoll(call *wire.Call, req *pollRequest) {
	f := &v.feed
	if f.voter.activeTerm == 0 {
		call.Reply(&pollResponse{notActive: true})
		return
	}
	f.noteObserver(req)
	switch {
	case req.after < f.voter.applied:
		call.Reply(f.read(req.after))
	case len(f.waiting) >= maxWaitingPolls:
		call.Drop()
	default:
		poll := &waitingPoll{call: call, after: req.after}
		poll.timeout = f.voter.host.After(max(0, min(req.maxWait, maxPollWait)), func() {
			f.waiting = slices.DeleteFunc(f.waiting, func(other *waitingPoll) bool { return other == poll })
			call.Reply(&pollResponse{})
		})
		f.waiting = append(f.waiting, poll)
	}
}

// publish answers the polls that the log has now passed.
func (f *feed) publish() {
	if f.published == f.voter.applied {
		return
	}
	f.published = f.voter.applied
	f.waiting = slices.DeleteFunc(f.waiting, func(poll *waitingPoll) bool {
		if poll.after >= f.published {
			return false
		}
		poll.timeout.Stop()
		poll.call.Reply(f.read(poll.after))
		return true
	})
}

// dismiss sends every poller on to the next controller.
func (f *feed) dismiss() {
	for _, poll := range f.waiting {
		poll.timeout.Stop()
		poll.call.Reply(&pollResponse{notActive: true})
	}
	f.waiting = nil
	clear(f.observers)
}

func (f *feed) read(after uint64) *pollResponse {
	resp, storage := &pollResponse{}, f.voter.storage
	if after+1 < storage.firstIndex() {
		snapshot := storage.snapshot()
		after = snapshot.GetMetadata().GetIndex()
		resp.snapshot = indexed{after, snapshot.GetData()}
	}
	for _, entry := range storage.between(after, f.voter.applied, maxMessageBytes) {
		resp.entries = append(resp.entries, indexed{entry.GetIndex(), entry.GetData()})
	}
	return resp
}
