package maelstromtest

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/brokerlab/brokerlab/checkers"
)

// scripted is the input of a fake node, which is called with each message.
type scripted func(envelope, request)

func (s scripted) Write(line []byte) (int, error) {
	var e envelope
	var asked request
	if err := json.Unmarshal(line, &e); err != nil {
		return 0, err
	}
	if err := json.Unmarshal(e.Body, &asked); err != nil {
		return 0, err
	}
	s(e, asked)
	return len(line), nil
}

// answer is a line from n0, with CLIENT and ID left to fill in.
func answer(fields string) string {
	return `{"src":"n0","dest":"CLIENT","body":{"in_reply_to":ID,` + fields + "}}\n"
}

// fakeNode makes a network whose node n0 prints what the script gives for each request, and whose n1 is silent.
func fakeNode(script func(request) string) *network {
	net := newNetwork(0)
	net.inputs["n1"] = scripted(func(envelope, request) {})
	net.inputs["n0"] = scripted(func(e envelope, asked request) {
		output := strings.NewReplacer("CLIENT", e.Src, "ID", fmt.Sprint(asked.MsgID)).Replace(script(asked))
		net.listen("n0", strings.NewReader(output))
	})
	return net
}

func TestBreachesOfTheProtocolAreCaught(t *testing.T) {
	good := answer(`"type":"send_ok","offset":0`)
	for _, c := range []struct {
		name, asked, output, want string
		delay                     time.Duration
	}{
		{name: "a good reply", asked: "send", output: good, delay: requestTimeout - 1},
		{name: "a good error", asked: "commit_offsets", output: answer(`"type":"error","code":13,"text":"unsure"`)},
		{name: "silence", asked: "send", want: "did not answer"},
		{name: "a late reply", asked: "send", output: good, delay: requestTimeout + 1, want: "awaits no reply"},
		{name: "two replies", asked: "send", output: good + good, want: "awaits no reply"},
		{name: "an extra field", asked: "send", output: answer(`"type":"send_ok","offset":0,"leader":1`), want: `"leader" is not in the schema`},
		{name: "a missing field", asked: "send", output: answer(`"type":"send_ok"`), want: `"offset" is missing`},
		{name: "a null map", asked: "poll", output: answer(`"type":"poll_ok","msgs":null`), want: `"msgs" is missing or null`},
		{name: "half a pair", asked: "poll", output: answer(`"type":"poll_ok","msgs":{"0":[[1]]}`), want: "does not hold pairs"},
		{name: "the wrong type", asked: "poll", output: good, want: "no answer to poll"},
		{name: "a refused commit", asked: "commit_offsets", output: answer(`"type":"error","code":11`), want: "definite error"},
		{name: "a log line", asked: "send", output: "started\n" + good, want: "invalid character"},
		{name: "no source", asked: "send", output: `{"dest":"n1","body":{}}` + "\n" + good, want: `"src" is missing`},
		{name: "an unknown node", asked: "send", output: `{"src":"n0","dest":"n9","body":{}}` + "\n" + good, want: `"n9" is no node`},
		{
			name: "a long line", asked: "send", want: "too long",
			output: `{"src":"n0","dest":"n1","body":{"x":"` + strings.Repeat("x", maxLineBytes) + "\"}}\n" + good,
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				net := fakeNode(func(request) string {
					<-time.After(c.delay)
					return c.output
				})
				net.call("c1", "n0", request{Type: c.asked, Offsets: map[string]int64{"0": 0}}, requestTimeout)
				<-time.After(requestTimeout)
				if err := net.err(); (err == nil) != (c.want == "") || !strings.Contains(fmt.Sprint(err), c.want) {
					t.Errorf("got %v, want %q", err, c.want)
				}
			})
		})
	}
}

func TestWrongAnswersAreJudgedInvalid(t *testing.T) {
	// The node acknowledges values 1 and 2 of key 0 at offsets 10 and 20, and refuses value 3.
	for _, c := range []struct {
		log  string
		want checkers.Kind
	}{
		{"[10,1],[20,2]", ""},
		{"[20,2]", checkers.LostWrite},
		{"[10,1]", checkers.Stuck},
		{"[10,1],[15,1],[20,2]", checkers.Duplicate},
		{"[10,2],[20,1]", checkers.InconsistentOffsets},
		{"[10,1],[20,2],[30,3]", checkers.AbortedRead},
		{"[10,1],[20,2],[30,4]", checkers.Phantom},
		{"[10,1],[20,2],[10,1],[20,2]", checkers.NonmonotonicPoll},
	} {
		t.Run(c.log, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				net := fakeNode(func(asked request) string {
					<-time.After(time.Millisecond)
					switch {
					case asked.Type == "send" && asked.Msg == 3:
						return answer(`"type":"error","code":11`)
					case asked.Type == "send":
						return answer(fmt.Sprintf(`"type":"send_ok","offset":%d`, 10*asked.Msg))
					case asked.Type == "poll" && asked.Offsets["0"] == 0:
						return answer(`"type":"poll_ok","msgs":{"0":[` + c.log + `]}`)
					case asked.Type == "poll":
						return answer(`"type":"poll_ok","msgs":{}`)
					case asked.Type == "commit_offsets":
						return answer(`"type":"commit_offsets_ok"`)
					}
					return answer(`"type":"list_committed_offsets_ok","offsets":{}`)
				})
				r := &run{t: t, net: net, nodes: []string{"n0"}, ledger: newLedger()}
				sender := newClient(net, r.ledger, "n0")
				for range 3 {
					sender.send(0)
				}
				if result := r.judge(); c.want == "" {
					mustBeValid(t, result)
				} else if result.Verdict != checkers.Fail || !finds(result, c.want) {
					t.Errorf("the verdict is %s, without %s: %q", result.Verdict, c.want, result.Reasons)
				}
			})
		})
	}
}
