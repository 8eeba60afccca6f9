package main

import (
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/magiconair/properties"

	"github.com/brokerlab/brokerlab/cluster/servetest"
	"github.com/brokerlab/brokerlab/net/security"
)

func TestASecureClusterIsManagedByOurToolsAndKeepsItsSecrets(t *testing.T) {
	t.Parallel()
	const password = "ann's-s3cret"
	data := t.TempDir()
	lab := startFaultTarget(t, "--secure", "--data", data, "--brokers", "1")
	adminFile := filepath.Join(data, "security", "admin.properties")
	login := properties.MustLoadFile(adminFile, properties.UTF8)
	adminPassword := strings.Split(login.MustGet("sasl.jaas.config"), `"`)[3]
	login.MustSet("sasl.jaas.config", security.JAAS(security.ScramSHA512, "ann", password))
	admin, ann := "--command-config "+adminFile+" ", "--command-config "+writeTemp(t, "ann.properties", login.String())+" "
	tool := func(name string) operator { return operator{t, name, lab.addrs[0]} }

	tool("topics").sees(exitFail, ann+"--list", "Authentication failed")
	tool("topics").sees(exitUndecided, "--list", "TLS")
	tool("topics").sees(exitPass, admin+"--create --topic orders")
	tool("topics").sees(exitPass, admin+"--create --topic payroll")
	tool("configs").sees(exitPass, admin+"--alter --user ann --add-config SCRAM-SHA-512=[iterations=8192,password="+password+"]")
	tool("configs").sees(exitPass, admin+"--alter --user ann --client shop --add-config producer_byte_rate=1024")
	tool("acls").sees(exitPass, admin+"--add --allow-principal User:ann --producer --topic orders")
	lab.Stop()

	restarted := startFaultTarget(t, "--secure", "--data", data, "--brokers", "1")
	tool = func(name string) operator { return operator{t, name, restarted.addrs[0]} }
	tool("configs").sees(exitPass, admin+"--describe --user ann", "SCRAM-SHA-512=iterations=8192")
	tool("configs").sees(exitPass, admin+"--describe --user ann --client shop", "producer_byte_rate=1024")
	tool("acls").sees(exitPass, admin+"--list", "name=orders", "principal=User:ann, host=*, operation=WRITE, permissionType=ALLOW")
	if listed := tool("topics").types(exitPass, ann+"--list"); listed != "orders" {
		t.Errorf("ann sees %q", listed)
	}
	tool("acls").sees(exitFail, ann+"--add --allow-principal User:ann --cluster", "ALTER permission")
	tool("acls").sees(exitPass, admin+"--remove --force --topic orders")
	tool("topics").sees(exitFail, ann+"--create --topic orders", "Authorization failed")

	resp, err := http.Get(strings.Split(restarted.url, "#")[0] + "api/info")
	servetest.Must(t, err)
	if resp.Body.Close(); resp.StatusCode != http.StatusUnauthorized {
		t.Errorf("without its token the console answers %s", resp.Status)
	}
	shown := tool("configs").types(exitPass, admin+"--describe --broker 1 --all") + lab.Output() + restarted.Output()
	servetest.Must(t, filepath.WalkDir(data, func(path string, entry fs.DirEntry, err error) error {
		if info, _ := entry.Info(); err == nil && info.Mode().IsRegular() && info.Mode().Perm()&0o044 != 0 {
			text, _ := os.ReadFile(path)
			shown += string(text)
		}
		return err
	}))
	for _, secret := range []string{password, adminPassword, "PRIVATE KEY", "stored_key"} {
		if strings.Contains(shown, secret) {
			t.Errorf("%s is in a log, in a setting or in a file that others can read", secret)
		}
	}
}

func TestALimitForOneAddressChangesOnARunningBroker(t *testing.T) {
	t.Parallel()
	addr := servetest.StartCluster(t, brokerlab, 1).Addrs[0]
	operator{t, "configs", addr}.sees(exitPass, "--alter --broker-defaults --add-config max.connections.per.ip.overrides=127.0.0.1:0")
	for ctx := servetest.Context(t); servetest.Client(t, []string{addr}).Ping(ctx) == nil; {
		servetest.Must(t, ctx.Err())
	}
}
