package workloads_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/brokerlab/brokerlab/checkers/history"
	"github.com/brokerlab/brokerlab/workloads"
	"github.com/brokerlab/brokerlab/workloads/admin"
)

// underBothProtocols runs a test on a cluster of each transaction.version.
func underBothProtocols(t *testing.T, test func(t *testing.T, l *lab, bumpsEpoch bool)) {
	for _, version := range []string{"1", "2"} {
		t.Run("transaction.version="+version, func(t *testing.T) {
			l := startClusterWith(t, config{
				"transaction.version": version, "transaction.state.log.num.partitions": "1", "offsets.topic.num.partitions": "1",
			})
			for _, name := range []string{"orders", "invoices"} {
				if err := l.create(admin.Topic{Name: name, Partitions: 2, Replication: 3}); err != nil {
					t.Fatal(err)
				}
			}
			l.topics = []history.Topic{{Name: "orders", Partitions: 2}}
			test(t, l, version == "2")
		})
	}
}

// committedSends is the ids of a client's records whose transaction it saw commit, sorted.
func (l *lab) committedSends(client string) (ids []string) {
	committed := map[int64]bool{}
	for _, e := range l.find(client, history.OK, history.OpEnd) {
		committed[e.Transaction] = !e.Abort
	}
	for _, e := range l.find(client, history.Invoke, history.OpSend) {
		if committed[e.Transaction] {
			ids = append(ids, e.Records[0].ID)
		}
	}
	slices.Sort(ids)
	return ids
}

// idsBeforeSentinels sorts the ids in two partitions, each of which ends in its sentinel.
func idsBeforeSentinels(read func(partition int32) []history.Record) (ids []string) {
	for partition := range int32(2) {
		records := read(partition)
		for _, r := range records[:len(records)-1] {
			ids = append(ids, r.ID)
		}
	}
	slices.Sort(ids)
	return ids
}

func TestReadCommittedGivesJustTheCommittedTransactions(t *testing.T) {
	underBothProtocols(t, func(t *testing.T, l *lab, bumpsEpoch bool) {
		l.dropAnswers("shop", kmsg.EndTxn, 1)
		drain := l.consume(workloads.ConsumerSpec{Config: config{"isolation.level": "read_committed", "max.poll.records": "2"}})
		stop := l.produce(workloads.ProducerSpec{
			Keys: 10, Transaction: workloads.TransactionSpec{Records: 5, Aborts: 0.4},
		})
		l.RunFor(3 * time.Second)
		stop()
		drain(l.finish())

		l.wantAllAcked()
		l.wantReasons(l.find("shop", history.Unknown, history.OpEnd), "NETWORK_EXCEPTION")
		ends := l.find("shop", history.Invoke, history.OpEnd)
		if ends[1].Transaction != 1 || ends[1].BumpsEpoch != bumpsEpoch {
			t.Errorf("the unanswered end was followed by %+v", ends[1])
		}
		want := l.committedSends("shop")
		if sent := len(l.sends(history.OK)); len(want) == 0 || len(want) == sent {
			t.Fatalf("%d of %d records were committed, want some", len(want), sent)
		}
		if got := idsBeforeSentinels(l.logged); !slices.Equal(got, want) {
			t.Errorf("the final read has %v, want %v", got, want)
		}
		if got := idsBeforeSentinels(l.polled); !slices.Equal(got, want) {
			t.Errorf("the consumer got %v, want %v", got, want)
		}
	})
}

func TestAProducerGoesOnAfterItsTransactionTimesOut(t *testing.T) {
	underBothProtocols(t, func(t *testing.T, l *lab, _ bool) {
		stop := l.produce(workloads.ProducerSpec{
			Rate: 10, Keys: 10, Transaction: workloads.TransactionSpec{Records: 30}, Config: config{"transaction.timeout.ms": "4000"},
		})
		l.RunFor(2 * time.Second)
		heal := l.cut("shop", "broker-1", "broker-2", "broker-3")
		l.RunFor(16 * time.Second)
		heal()
		l.RunFor(30 * time.Second)
		stop()
		l.finish()

		want := l.committedSends("shop")
		if len(want) == 0 || slices.Contains(want, "shop.1.1") {
			t.Fatalf("committed %v, want later transactions and not the first", want)
		}
		if got := idsBeforeSentinels(l.logged); !slices.Equal(got, want) {
			t.Errorf("the final read has %v, want %v", got, want)
		}
	})
}

func TestAnExactlyOncePipelineRedoesARoundWhoseOffsetsWentUnanswered(t *testing.T) {
	underBothProtocols(t, func(t *testing.T, l *lab, _ bool) {
		stop := l.produce(workloads.ProducerSpec{Keys: 10})
		l.RunFor(time.Second)
		stop()
		inputs := l.writeSentinels()
		var p *workloads.Pipeline
		l.await("billing", func(env workloads.Env, done func()) {
			var err error
			if p, err = workloads.StartPipeline(env, workloads.PipelineSpec{
				From: "orders", To: "invoices", Group: "billing", ExactlyOnce: true,
				Config: config{"max.block.ms": "1000", "max.poll.records": "20"},
			}); err != nil {
				t.Fatal(err)
			}
			done()
		})
		l.RunUntil(func() bool { return len(l.find("billing", history.Invoke, history.OpSend)) > 0 }, time.Minute)
		l.dropAnswers("billing", kmsg.TxnOffsetCommit, 20)
		l.await("lab", func(env workloads.Env, done func()) {
			workloads.DrainGroups(env, []workloads.Group{{Name: "billing", Topics: l.topics}}, inputs, patience, done)
		})
		l.await("billing", func(_ workloads.Env, done func()) { p.Close(done) })
		l.topics = []history.Topic{{Name: "invoices", Partitions: 2}}
		l.finish()

		sources, distinct := map[string]string{}, map[string]bool{}
		for _, e := range l.find("billing", history.Invoke, history.OpSend) {
			sources[e.Records[0].ID] = e.Records[0].Source
		}
		outputs := idsBeforeSentinels(l.logged)
		for _, id := range outputs {
			distinct[sources[id]] = true
		}
		if want := len(l.sends(history.OK)) + len(inputs); len(outputs) != want || len(distinct) != want || len(sources) <= want {
			t.Errorf("%d sends left %d outputs of %d inputs, want %d of each from more sends", len(sources), len(outputs), len(distinct), want)
		}
	})
}

func TestAPipelineCommitsAPositionThatMovedWithoutRecords(t *testing.T) {
	underBothProtocols(t, func(t *testing.T, l *lab, _ bool) {
		inputs := l.writeSentinels()
		l.await("billing", func(env workloads.Env, done func()) {
			if _, err := workloads.StartPipeline(env, workloads.PipelineSpec{
				From: "orders", To: "invoices", Group: "billing", ExactlyOnce: true, Config: config{"auto.offset.reset": "latest"},
			}); err != nil {
				t.Fatal(err)
			}
			done()
		})
		l.await("lab", func(env workloads.Env, done func()) {
			workloads.DrainGroups(env, []workloads.Group{{Name: "billing", Topics: l.topics}}, inputs, patience, done)
		})
		if failed, sends := l.find("lab", history.Fail, history.OpDrain), l.find("billing", history.Invoke, history.OpSend); len(failed)+len(sends) > 0 {
			t.Errorf("the pipeline sent %d records, and failed to drain: %+v", len(sends), failed)
		}
	})
}

func TestTransactionsRefuseSettingsThatDefeatThem(t *testing.T) {
	for want, err := range map[string]error{
		"acks=all":            workloads.CheckPipelineConfig(config{"acks": "1"}, true),
		"enable.idempotence":  workloads.CheckPipelineConfig(config{"enable.idempotence": "false"}, true),
		"commits by itself":   workloads.CheckPipelineConfig(config{"enable.auto.commit": "true"}, false),
		"with read_committed": workloads.CheckPipelineConfig(config{"isolation.level": "read_uncommitted"}, false),
		"no transactions":     workloads.CheckPipelineConfig(config{"transactional.id": "t"}, false),
	} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}
