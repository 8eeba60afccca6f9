package secure

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/brokerlab/brokerlab/cluster/servetest"
	"github.com/brokerlab/brokerlab/interop/harness"
	"github.com/brokerlab/brokerlab/net/security"
)

func TestMain(m *testing.M) { harness.Main(m) }

const storePassword = "changeit"

// site is a cluster as an operator sets one up, with stores that Java's keytool made. Brokers log in to each other with SCRAM,
// and to controllers with their certificate. Clients need a certificate too if the brokers' protocol is SSL.
type site struct {
	*servetest.Cluster
	t             *testing.T
	dir, protocol string
}

// makeStores leaves a PKCS12 store for the nodes, a JKS store for the user shop, and both certificates in trust.jks.
func makeStores(t *testing.T) (dir string) {
	dir = t.TempDir()
	keytool := func(args string) string {
		return harness.RunToolchain(t, dir, nil, "keytool", strings.Fields(args+" -noprompt -storepass "+storePassword)...)
	}
	for name, kind := range map[string]string{"node": "PKCS12", "shop": "JKS"} {
		own := fmt.Sprintf(" -alias %s -keystore %[1]s.store", name)
		keytool("-genkeypair -keyalg RSA -ext san=ip:127.0.0.1 -keypass " + storePassword + " -dname CN=" + name + ",O=Example -storetype " + kind + own)
		keytool("-exportcert -rfc -file " + name + ".pem" + own)
		keytool("-importcert -keystore trust.jks -storetype JKS -alias " + name + " -file " + name + ".pem")
	}
	return dir
}

func storesOf(dir, name string) []string {
	return []string{
		"ssl.keystore.location=" + filepath.Join(dir, name+".store"), "ssl.keystore.password=" + storePassword,
		"ssl.truststore.location=" + filepath.Join(dir, "trust.jks"), "ssl.truststore.password=" + storePassword,
	}
}

func startSite(t *testing.T, dir, protocol string) site {
	serve := func(args ...string) *exec.Cmd {
		return harness.Brokerlab(append(args, "--add-scram", "SCRAM-SHA-512=[name=node,password=node-secret]")...)
	}
	return site{servetest.StartCluster(t, serve, 3, append(storesOf(dir, "node"),
		"listener.security.protocol.map=CONTROLLER:SSL,PLAINTEXT:"+protocol, "inter.broker.listener.name=PLAINTEXT", "ssl.client.auth=required",
		"ssl.principal.mapping.rules=RULE:^CN=node,.*/node/,DEFAULT", "sasl.enabled.mechanisms=SCRAM-SHA-512", "connections.max.reauth.ms=4000",
		"sasl.mechanism.inter.broker.protocol=SCRAM-SHA-512", "listener.name.plaintext.scram-sha-512.sasl.jaas.config="+jaasOf("node"),
		"authorizer.class.name=org.apache.kafka.metadata.authorizer.StandardAuthorizer", "super.users=User:node",
		"group.initial.rebalance.delay.ms=0", "offsets.topic.num.partitions=1",
	)...), t, dir, protocol}
}

func jaasOf(user string) string { return security.JAAS(security.ScramSHA512, user, user+"-secret") }

func (s site) settingsOf(user string) []string {
	return append(storesOf(s.dir, user), "security.protocol="+s.protocol, "sasl.mechanism=SCRAM-SHA-512", "sasl.jaas.config="+jaasOf(user))
}

func save(t *testing.T, lines []string) string {
	path := filepath.Join(t.TempDir(), "file")
	servetest.Must(t, os.WriteFile(path, []byte(strings.Join(lines, "\n")), 0o600))
	return path
}

func (s site) tool(program servetest.Program, user, args string) *exec.Cmd {
	return program(append(strings.Fields(args), "--bootstrap-server", strings.Join(s.Addrs, ","), "--command-config", save(s.t, s.settingsOf(user)))...)
}

func kafkaTool(class string) servetest.Program {
	return harness.Java("org.apache.kafka.tools." + class)
}

// manage runs a tool as the super user.
func (s site) manage(program servetest.Program, args string, want ...string) string {
	s.t.Helper()
	return prints(s.t, s.tool(program, "node", args), want...)
}

func prints(t *testing.T, command *exec.Cmd, want ...string) string {
	t.Helper()
	output := harness.Output(t, "", command)
	for _, text := range want {
		if !strings.Contains(output, text) {
			t.Fatalf("%s printed, without %q:\n%s", command, text, output)
		}
	}
	return output
}

// comesToPrint repeats a command, since a broker learns of a change a moment after its controller has answered.
func comesToPrint(t *testing.T, command *exec.Cmd, want string) {
	t.Helper()
	var output []byte
	for ctx := servetest.Context(t); !strings.Contains(string(output), want); output, _ = exec.Command(command.Path, command.Args[1:]...).CombinedOutput() {
		if ctx.Err() != nil {
			t.Fatalf("%s printed, without %q:\n%s", command, want, output)
		}
	}
}

// echoes requires records to come back through a client, before and after the death of their leader.
func (s site) echoes(principal string, sender, reader *exec.Cmd) {
	s.manage(harness.Brokerlab, "topics --create --topic orders --replica-assignment 2:1:3 --config min.insync.replicas=2")
	s.manage(harness.Brokerlab, "configs --alter --user shop --add-config SCRAM-SHA-512=[password=shop-secret]")
	s.manage(harness.Brokerlab, "acls --add --producer --consumer --topic orders --group orders --allow-principal "+principal)
	for _, addr := range s.Addrs {
		comesToPrint(s.t, harness.Brokerlab("topics", "--list", "--bootstrap-server", addr, "--command-config", save(s.t, s.settingsOf("shop"))), "orders")
	}
	input, err := sender.StdinPipe()
	servetest.Must(s.t, err)
	output := servetest.Start(s.t, sender)
	if reader != nil {
		output = servetest.Start(s.t, reader)
	}
	fmt.Fprintln(input, "before-the-kill")
	output.Await("before-the-kill")
	s.Node(2).Kill()
	fmt.Fprintln(input, "after-the-kill")
	output.Await("after-the-kill")
}

func TestClientsAndToolsOnASecureCluster(t *testing.T) {
	t.Parallel()
	dir, goecho := makeStores(t), harness.Go(t, "./goecho")
	for name, program := range map[string]servetest.Program{"librdkafka": harness.Python("echo.py"), "franz-go": goecho, "sarama": goecho, "kafka-go": goecho} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := startSite(t, dir, "SASL_SSL")
			client := program(strings.Join(s.Addrs, ","), "orders", name)
			client.Env = append(client.Environ(), security.Login{
				Protocol: s.protocol, Mechanism: security.ScramSHA512, User: "shop", Password: "shop-secret", CAFile: filepath.Join(dir, "node.pem"),
			}.Env()...)
			s.echoes("User:shop", client, nil)
		})
	}
	for protocol, principal := range map[string]string{"SASL_SSL": "User:shop", "SSL": "User:CN=shop,O=Example"} {
		t.Run("java over "+protocol, func(t *testing.T) {
			t.Parallel()
			s := startSite(t, dir, protocol)
			s.echoes(principal, s.tool(kafkaTool("ConsoleProducer"), "shop", "--topic orders --message-send-max-retries 1000"),
				s.tool(kafkaTool("consumer.ConsoleConsumer"), "shop", "--topic orders --group orders --from-beginning"))
		})
	}
	t.Run("kafka-acls and kafka-configs", func(t *testing.T) {
		t.Parallel()
		s, acls, configs := startSite(t, dir, "SASL_SSL"), kafkaTool("AclCommand"), kafkaTool("ConfigCommand")
		s.manage(configs, "--alter --user shop --add-config SCRAM-SHA-512=[iterations=8192,password=shop-secret]")
		s.manage(configs, "--alter --user shop --add-config producer_byte_rate=1024")
		s.manage(acls, "--add --allow-principal User:shop --producer --topic ord --resource-pattern-type prefixed")
		prints(t, s.tool(kafkaTool("TopicCommand"), "shop", "--create --topic orders"), "Created topic orders")
		s.manage(configs, "--describe --user shop", "SCRAM-SHA-512=iterations=8192", "producer_byte_rate=1024")
		s.manage(acls, "--list --topic orders --resource-pattern-type match", "name=ord, patternType=PREFIXED", "User:shop, host=*, operation=WRITE")
		s.manage(acls, "--remove --force --topic ord --resource-pattern-type prefixed")
		s.manage(configs, "--alter --user shop --delete-config SCRAM-SHA-512")
		if left := s.manage(acls, "--list") + s.manage(configs, "--describe --entity-type users"); strings.Contains(left, "User:shop") || strings.Contains(left, "SCRAM credential configs for user-principal 'shop'") {
			t.Errorf("there is still %s", left)
		}
	})
}
