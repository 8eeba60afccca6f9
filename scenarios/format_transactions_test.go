package scenarios_test

import (
	"strings"
	"testing"

	"github.com/brokerlab/brokerlab/scenarios"
)

const transactional = `topics: [{name: orders}, {name: invoices}, {name: mails}]
producers: [{name: shop, topic: orders, transaction: {records: 4, aborts: 0.5}}]
consumers: [{name: audit, topic: invoices, group: audit}]
pipelines:
  - {name: billing, from: orders, to: invoices, guarantee: exactly-once}
  - {name: mailer, from: orders, to: mails, config: {linger.ms: 1, max.poll.records: 5}}
faults: [{at: 1s, kill: coordinator(billing)}, {at: 2s, pause: mailer-1}]
`

func TestTransactionsAndPipelinesAreWrittenAsTheyAreRead(t *testing.T) {
	for _, set := range []string{"producers.transaction.aborts=1", "producers.transaction={}"} {
		s := parse(t, transactional, set)
		text, err := scenarios.Marshal(s)
		if err != nil {
			t.Fatal(err)
		}
		wantSame(t, set, parse(t, string(text)), s)
	}
}

func TestAMistakeInATransactionOrAPipelineIsReportedAtItsLine(t *testing.T) {
	for _, c := range []struct{ right, wrong, line, fix string }{
		{"records: 4", "records: 0", "2", "cannot be 0"},
		{"aborts: 0.5", "aborts: 50", "2", "from 0 to 1"},
		{"transaction: {records: 4, aborts: 0.5}", "config: {transactional.id: a}", "2", `needs a "transaction"`},
		{"name: shop,", "name: shop, config: {enable.idempotence: false},", "2", "enable.idempotence"},
		{"name: shop,", "name: shop, config: {acks: 1},", "2", "acks"},
		{"exactly-once", "once", "5", "at-least-once or exactly-once"},
		{"to: invoices", "to: invoice", "5", `did you mean "invoices"?`},
		{"to: invoices, ", "", "5", `needs a topic as its "to"`},
		{"to: invoices", "to: orders", "5", "none may write it"},
		{"to: mails", "to: invoices", "6", "another pipeline writes"},
		{"name: mailer", "name: mailer, group: audit", "6", "a group of its own"},
		{"name: mailer", "name: shop", "6", "already a client"},
		{"linger.ms", "lingr.ms", "6", "lingr.ms"},
	} {
		_, err := scenarios.Parse("test.yaml", []byte(strings.Replace(transactional, c.right, c.wrong, 1)))
		wantError(t, err, "test.yaml:"+c.line+":", c.fix)
	}
}
