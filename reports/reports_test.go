package reports_test

import (
	"encoding/json"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/brokerlab/brokerlab/checkers"
	"github.com/brokerlab/brokerlab/checkers/history"
	"github.com/brokerlab/brokerlab/internal/event"
	"github.com/brokerlab/brokerlab/reports"
)

// failover is 20 s of sends to partition 0, of which each takes 4 ms. Broker 1 is cut off from 5 s to 15 s, is
// replaced at 8 s, and goes on acknowledging until 10 s. All free text is name.
func failover(name string, partitions int32) (*history.History, checkers.Result) {
	h := &history.History{Header: history.Header{
		Version: history.Version, Scenario: name, Target: "sim", Duration: 20 * time.Second, Brokers: 3,
		Config: map[string]string{"min.insync.replicas": "2", name: name}, Expect: []string{"lost-write"},
		Topics:  []history.Topic{{Name: name, Partitions: partitions, Replication: 3}},
		Clients: []history.Client{{Name: name, Role: history.RoleProducer, Topic: name}},
	}}
	now := -time.Second
	var entries []history.Entry
	add := func(e history.Entry) { e.Time = now; entries = append(entries, e) }
	change := func(epoch, leader int32, isr ...int32) {
		for p := range partitions {
			add(history.Entry{Type: history.Event, Client: name, Event: event.PartitionChanged{
				Decision: event.Decision{MetadataOffset: uint64(epoch)}, TopicPartition: event.TopicPartition{Topic: name, Partition: p},
				Leader: leader, LeaderEpoch: leader, PartitionEpoch: epoch, Replicas: []int32{1, 2, 3}, ISR: isr,
			}})
		}
	}
	fault := func(phase history.Phase) {
		add(history.Entry{Type: history.Fault, Fault: &history.FaultRecord{ID: 1, Phase: phase, Verb: "isolate", Nodes: []string{name}, Text: name}})
	}
	script := map[int64]func(){
		50:  func() { fault(history.Injected) },
		80:  func() { change(2, 2, 2, 3) },
		90:  func() { change(1, 1, 1, 2, 3) }, // a new controller repeats an old decision
		120: func() { change(3, 2, 2) },
		150: func() { fault(history.Undone); change(4, 2, 1, 2, 3) },
	}
	add(history.Entry{Type: history.Event, Event: event.ControllerElected{Controller: 3, Term: 1}})
	change(1, 1, 1, 2, 3)
	for i := range int64(200) {
		now = time.Duration(i) * 100 * time.Millisecond
		if step := script[i]; step != nil {
			step()
		}
		records, node := []history.Record{{ID: fmt.Sprint(i)}}, int32(1+i/100)
		add(history.Entry{Type: history.Invoke, Op: history.OpSend, ID: i, Client: name, Topic: name, Records: records})
		now += 4 * time.Millisecond
		add(history.Entry{Type: history.OK, Op: history.OpSend, ID: i, Client: name, Topic: name, Offset: i, Node: history.NodeOf(node), Epoch: node})
		now += 2 * time.Millisecond
		add(history.Entry{Type: history.OK, Op: history.OpPoll, Client: "audit", Topic: name, Records: records})
	}
	lost := checkers.Evidence{TopicPartition: event.TopicPartition{Topic: name, Partition: partitions - 1}, Count: 1980, FirstOffset: 50, LastOffset: 99, From: 5 * time.Second, To: 10 * time.Second}
	return history.Of(h.Header, entries...), checkers.Result{
		Version: checkers.Version, Scenario: name, Target: "sim", Verdict: checkers.Fail, Reasons: []string{name},
		Anomalies: []checkers.Anomaly{{Kind: checkers.LostWrite, Count: 1980, PermittedBy: name, Explanation: name, Evidence: []checkers.Evidence{lost, lost}}},
	}
}

// write returns a reader of the files that Write made.
func write(t *testing.T, h *history.History, r checkers.Result) (read func(name string) string) {
	t.Helper()
	dir := filepath.Join(t.TempDir(), "new", "out")
	if err := reports.Write(dir, h, r); err != nil {
		t.Fatal(err)
	}
	return func(name string) string {
		data, err := os.ReadFile(filepath.Join(dir, name))
		if err != nil {
			t.Fatal(err)
		}
		return string(data)
	}
}

func wantInOrder(t *testing.T, page string, texts ...string) {
	t.Helper()
	for _, text := range texts {
		var found bool
		if _, page, found = strings.Cut(page, text); !found {
			t.Fatalf("the page lacks %q, or has it out of order", text)
		}
	}
}

func TestTheReportTellsTheRunFromTheVerdictDown(t *testing.T) {
	h, r := failover("orders", 2)
	wantInOrder(t, write(t, h, r)("report.html"),
		`<span class="badge">fail</span>`,
		"lost-write", "× 1,980", "expected", "Kafka permits it", checkers.LostWrite.Meaning(), "offsets 50 to 99",
		"5.000 s to 15.000 s: orders",
		"node 3 became the active controller",
		"8.000 s to 12.000 s: 2 under-replicated", "12.000 s to 15.000 s: 2 under min ISR",
		"0.000 s to 8.000 s: orders/0 has leader 1", "8.000 s to 20.000 s: orders/0 has leader 2",
		"broker 1 acknowledged 20 writes after it was replaced",
		"8.000 s to 12.000 s: ISR 2, 3 (under-replicated)",
		"Simulated latency leaves out CPU time",
		`Send to acknowledgement</td><td data-label="records">200</td><td data-label="median">4 ms`,
		`Send to consumer</td><td data-label="records">200</td><td data-label="median">6 ms`,
	)
}

func TestTheResultAndHistoryReadBack(t *testing.T) {
	h, r := failover("orders", 1)
	read := write(t, h, r)
	var result checkers.Result
	if err := json.Unmarshal([]byte(read("result.json")), &result); err != nil || result.Anomalies[0].Count != 1980 {
		t.Errorf("result.json gave %+v, %v", result, err)
	}
	if again, err := history.Read(strings.NewReader(read("history.jsonl"))); err != nil || len(again.Lines) != len(h.Lines) {
		t.Errorf("history.jsonl does not read back: %v", err)
	}
}

func TestThePlotsShareTheTimeAxisOfTheLanes(t *testing.T) {
	h, r := failover("orders", 1)
	page := write(t, h, r)("report.html")
	numbers := func(pattern string) (all [][2]float64) {
		for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(page, -1) {
			a, _ := strconv.ParseFloat(match[1], 64)
			b, _ := strconv.ParseFloat(match[2], 64)
			all = append(all, [2]float64{a, b})
		}
		return all
	}
	controller := numbers(`active controller in term 1</title><rect x="([\d.]+)%" width="([\d.]+)%"`)[0]
	blueLines := numbers(`<polyline stroke="#2563eb" points="([\d.]+),[^"]* ([\d.]+),[\d.]+ "`)
	if len(blueLines) != 2 {
		t.Fatalf("found %d blue lines", len(blueLines))
	}
	for _, line := range blueLines {
		if math.Abs(line[0]-controller[0]) > 0.05 || math.Abs(line[1]-controller[0]-controller[1]) > 0.05 {
			t.Errorf("a plot spans %v, and the lanes have x and width %v", line, controller)
		}
	}
}

func TestABurstIsCutOffAndItsHeightIsStated(t *testing.T) {
	h, r := failover("orders", 1)
	if strings.Contains(write(t, h, r)("report.html"), "are cut off") {
		t.Error("a steady rate was cut off")
	}
	lastPoll := &h.Lines[len(h.Lines)-1]
	lastPoll.Records = slices.Repeat(lastPoll.Records, 500)
	wantInOrder(t, write(t, h, r)("report.html"), "bursts of up to 5,000 are cut off", ">20</text>")
}

func TestUsersTextStaysTextAndThePageNeedsNothingElse(t *testing.T) {
	h, r := failover(`"></title></svg><script>alert(1)</script>`, 1)
	page := write(t, h, r)("report.html")
	wantInOrder(t, page, "&lt;script&gt;alert(1)")
	if found := regexp.MustCompile(`<script|<link|<img|src=|url\(|href="http|ZgotmplZ`).FindString(page); found != "" {
		t.Errorf("the page holds %q", found)
	}
}

func TestManyPartitionsFoldAwayBehindTheOneThatWasHarmed(t *testing.T) {
	h, r := failover("orders", 1000)
	page := write(t, h, r)("report.html")
	wantInOrder(t, page, "1,000 under-replicated", `title="orders/999"`, "Throughput", "200 more partitions", "794 more partitions")
	if len(page) > 1<<20 {
		t.Errorf("the page has %d bytes", len(page))
	}
}

func TestAHistoryThatIsNotLinearizableLinksPorcupinesView(t *testing.T) {
	h, r := failover("orders", 1)
	r.Anomalies = append(r.Anomalies, checkers.Anomaly{Kind: checkers.NotLinearizable, Count: 1, WriteView: func(w io.Writer) error {
		_, err := io.WriteString(w, "the view")
		return err
	}})
	read := write(t, h, r)
	wantInOrder(t, read("report.html"), "not-linearizable", "not expected", "a bug", `href="linearizability-2.html"`)
	if view := read("linearizability-2.html"); view != "the view" {
		t.Errorf("the linked file holds %q", view)
	}
}

func TestAnEmptyHistoryStillHasAReport(t *testing.T) {
	page := write(t, &history.History{}, checkers.Result{Verdict: checkers.Pass, Target: "kafka"})("report.html")
	wantInOrder(t, page, "found no anomaly", "Throughput")
	if strings.Contains(page, "NaN") || strings.Contains(page, "Simulated") {
		t.Error("the page has a NaN, or calls a real cluster simulated")
	}
}

func TestAFileThatCannotBeWrittenIsNamedAndNoOtherIsReplaced(t *testing.T) {
	dir := t.TempDir()
	if err := os.Mkdir(filepath.Join(dir, "result.json"), 0o777); err != nil {
		t.Fatal(err)
	}
	h, r := failover("orders", 1)
	if err := reports.Write(dir, h, r); err == nil || !strings.Contains(err.Error(), "result.json") {
		t.Errorf("got %v", err)
	}
	if _, err := os.Stat(filepath.Join(dir, "history.jsonl")); err == nil {
		t.Error("the history was written without its result")
	}
}
