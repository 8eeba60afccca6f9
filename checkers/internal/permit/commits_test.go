package permit_test

import (
	"math/rand/v2"
	"testing"

	"github.com/brokerlab/brokerlab/checkers"
	"github.com/brokerlab/brokerlab/checkers/history"
)

// soundRegister is the story of a correct coordinator under overlapping commits and reads of a few offsets. Some
// commits time out, and then land late or never.
func soundRegister(seed uint64, steps int) *groupStory {
	type call struct {
		offset int64
		served bool
	}
	random, g := rand.New(rand.NewPCG(seed, 0)), newGroup("")
	calls, stored := map[string]*call{}, int64(-1)
	var late []int64
	for range steps {
		client := []string{"ann", "bob", "lab", "audit"}[random.IntN(4)]
		commits := client == "ann" || client == "bob"
		switch c := calls[client]; {
		case len(late) > 0 && random.IntN(20) == 0:
			stored, late = late[len(late)-1], late[:len(late)-1]
		case c == nil && commits:
			calls[client] = &call{offset: random.Int64N(int64(steps/20 + 2))}
			g.begin(client, history.OpCommit, calls[client].offset)
		case c == nil:
			calls[client] = &call{}
			g.begin(client, history.OpCommitted)
		case commits && random.IntN(8) == 0:
			if !c.served {
				late = append(late, c.offset)
			}
			g.end(client, history.Unknown)
			delete(calls, client)
		case c.served:
			g.end(client, history.OK, c.offset)
			delete(calls, client)
		case commits:
			stored, c.served = c.offset, true
		default:
			c.offset, c.served = stored, true
		}
	}
	return g
}

func TestASoundCoordinatorRaisesNoAlarm(t *testing.T) {
	for seed := range uint64(1000) {
		g := soundRegister(seed, 40+int(seed%10)*50)
		if result := checkers.Check(g.history()); len(result.Anomalies) > 0 {
			t.Fatalf("seed %d: %+v", seed, result.Anomalies)
		}
	}
}

func BenchmarkCommits(b *testing.B) {
	g := soundRegister(1, 300_000)
	for b.Loop() {
		checkers.Check(g.history())
	}
}
