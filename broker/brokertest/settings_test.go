package brokertest_test

import (
	"testing"

	"github.com/brokerlab/brokerlab/broker/brokertest"
)

func TestSettingsWithNoEffectAreLogged(t *testing.T) {
	t.Parallel()
	s := spyOn(t, func(t testing.TB) {
		c := brokertest.New(t, brokertest.WithBrokers(1),
			brokertest.WithConfig("num.io.threads", "1"), brokertest.WithConfig("group.consumer.session.timeout.ms", "1000"),
			brokertest.WithTopics(brokertest.Topic{Name: "first", Config: map[string]string{"preallocate": "true", "retention.ms": "-1"}}))
		c.CreateTopic(brokertest.Topic{Name: "second", Config: map[string]string{"file.delete.delay.ms": "0"}})
	})
	want := "brokertest: These settings have no effect: num.io.threads, preallocate\n" +
		"brokertest: Apache Kafka would not start with these settings unless it also had: group.consumer.min.session.timeout.ms=1000\n" +
		"brokertest: These settings have no effect: file.delete.delay.ms\n"
	if got := s.log.String(); s.failed || got != want {
		t.Fatalf("the log is\n%s", got)
	}
}
