package brokertest_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/sasl/scram"

	"github.com/brokerlab/brokerlab/broker/brokertest"
)

func loggedIn(t *testing.T, c *brokertest.Cluster, user string, options ...kgo.Opt) *kgo.Client {
	login := c.Login(user)
	return newClient(t, c, append(options, kgo.DialTLSConfig(login.TLS), kgo.SASL(scram.Auth{User: login.User, Pass: login.Password}.AsSha512Mechanism()))...)
}

func TestFaultsByClientAndByRequestWorkThroughTLS(t *testing.T) {
	c := newCluster(t, brokertest.WithSecurity())
	shop, till := loggedIn(t, c, brokertest.Admin, kgo.ClientID("shop")), loggedIn(t, c, brokertest.Admin, kgo.ClientID("till"))
	produce(t, shop, "a")

	cut := c.Isolate(brokertest.Client("shop"))
	held := produceLater(t, shop, "c")
	produce(t, till, "b")
	cut.Undo()
	check(t, <-held)

	c.Error(brokertest.Brokers(), "Produce", 1, "INVALID_RECORD")
	if err := <-produceLater(t, till, "refused"); !errors.Is(err, kerr.InvalidRecord) {
		t.Errorf("got %v", err)
	}
	kill := c.Kill(brokertest.Leader("orders", 0), brokertest.OnAnswer(brokertest.Requests{API: "Produce"}))
	produce(t, shop, "d")
	kill.WaitUntilFired()
	expectValues(t, c.Read("orders"), "a", "b", "c", "d")
}

func TestAUserMayDoWhatItsACLsAllowUntilThatIsRevoked(t *testing.T) {
	c := newCluster(t, brokertest.WithSecurity("shop"))
	isDenied := func(value string) bool {
		return errors.Is(<-produceLater(t, loggedIn(t, c, "shop", kgo.DisableIdempotentWrite()), value), kerr.TopicAuthorizationFailed)
	}
	if !isDenied("no ACL") {
		t.Fatal("a user with no ACL wrote")
	}
	_, err := kadm.NewClient(loggedIn(t, c, brokertest.Admin)).CreateACLs(patient(t),
		kadm.NewACLs().Allow("User:shop").AllowHosts().Topics("orders").ResourcePatternType(kadm.ACLPatternLiteral).Operations(kadm.OpWrite))
	check(t, err)
	allowed := func(value string) func() bool {
		return func() bool { return <-produceLater(t, loggedIn(t, c, "shop"), value) == nil }
	}
	eventually(t, "the ACL holds", allowed("a"))
	revoked := c.Revoke("shop", "write", "topic:orders")
	if !isDenied("revoked") {
		t.Fatal("a revoked user wrote")
	}
	revoked.Undo()
	eventually(t, "the revoke ends", allowed("b"))
	expectValues(t, c.Read("orders"), "a", "b")
	if strings.Contains(c.Timeline(), c.Login("shop").Password) {
		t.Error("the timeline has the password")
	}
}

// The records pass the broker's own TLS three times: from the producer, to the followers, and from the log's file.
func TestLargeRecordsComeBackWholeThroughTLS(t *testing.T) {
	c := newCluster(t, brokertest.WithSecurity())
	var values []string
	for i := range 30 {
		values = append(values, strings.Repeat(fmt.Sprint(i, "."), 10_000*i+1))
	}
	produce(t, loggedIn(t, c, brokertest.Admin, kgo.ProducerBatchCompression(kgo.NoCompression())), values...)
	if !slices.Equal(valuesOf(c.Read("orders")), values) {
		t.Error("the records differ")
	}
}
