package secure

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/brokerlab/brokerlab/cluster"
	"github.com/brokerlab/brokerlab/cluster/launch"
	"github.com/brokerlab/brokerlab/cluster/servetest"
	"github.com/brokerlab/brokerlab/interop/harness"
	"github.com/brokerlab/brokerlab/net/security"
	"github.com/brokerlab/brokerlab/net/tcp"
)

// startKafka starts one node that takes only SASL_SSL. Its one user, who may do everything, logs in with PLAIN.
func startKafka(t *testing.T) (addr string, realm *security.Realm) {
	program, missing := launch.LightKafka(harness.Jars())
	addrs, busy := tcp.FreeAddrs(2)
	realm, err := security.NewRealm(true)
	servetest.Must(t, errors.Join(missing, busy, err))
	config, nodes := realm.NodeSettings(nil), cluster.AllVoting(1, 1)
	config["super.users"], config["offsets.topic.replication.factor"], config["offsets.topic.num.partitions"] = "User:"+security.LabUser, "1", "1"
	config["group.initial.rebalance.delay.ms"] = "0"
	properties, err := cluster.Properties(nodes[0], nodes, func(cluster.Server) (cluster.Place, error) {
		return cluster.Place{Addr: addrs[0], ControllerAddr: addrs[1]}, nil
	}, config)
	kafka := launch.New(program, t.TempDir(), properties)
	t.Cleanup(kafka.Kill)
	servetest.Must(t, errors.Join(err, kafka.Start(servetest.Context(t))))
	return addrs[0], realm
}

func TestOurClientsOnAnApacheKafkaThatRequiresSASLSSL(t *testing.T) {
	t.Parallel()
	addr, realm := startKafka(t)
	login, err := realm.WriteLogin(t.TempDir(), security.LabUser)
	servetest.Must(t, err)
	ours := func(args string, more ...string) *exec.Cmd {
		return harness.Brokerlab(slices.Concat(strings.Fields(args), []string{"--bootstrap-server", addr, "--command-config", login.PropertiesFile}, more)...)
	}
	comesToPrint(t, ours("configs --alter --user lab --add-config SCRAM-SHA-512=[password="+login.Password+"]", "--command-property", "sasl.mechanism=PLAIN"), "Completed")
	comesToPrint(t, ours("configs --describe --user lab"), "SCRAM-SHA-512=iterations=4096")
	prints(t, ours("configs --alter --user ann --client-defaults --add-config consumer_byte_rate=2048"))
	comesToPrint(t, ours("configs --describe --user ann --client-defaults"), "consumer_byte_rate=2048")
	prints(t, ours("acls --add --allow-principal User:ann --consumer --topic orders --group billing"))
	comesToPrint(t, ours("acls --list --group billing"), "principal=User:ann, host=*, operation=READ, permissionType=ALLOW")
	prints(t, ours("topics --create --topic orders --partitions 2"))
	comesToPrint(t, ours("topics --list"), "orders")
	harness.Output(t, "hello\n", ours("console-producer --topic orders"))
	prints(t, ours("console-consumer --topic orders --group billing --from-beginning --max-messages 1"), "hello")
	prints(t, ours("consumer-groups --describe --group billing"), "orders")
	prints(t, ours("reassign-partitions --list"), "No partition reassignments")

	imported := prints(t, ours("import --sample 200ms"), "name: orders", "brokers: 1")
	drill := save(t, []string{`{duration: 3s, cluster: {brokers: 1}, topics: [{name: drill}], producers: [{name: shop, rate: 20}], consumers: [{name: audit, group: audit}]}`})
	out := t.TempDir()
	played := prints(t, ours("run --target external --json --out "+out, drill), `"verdict":"pass"`)
	history, err := os.ReadFile(filepath.Join(out, "history.jsonl"))
	servetest.Must(t, err)
	if strings.Contains(played, `"acked":0`) || strings.Contains(imported+played+string(history), login.Password) {
		t.Errorf("nothing was written, or the password shows:\n%s", played)
	}
}
