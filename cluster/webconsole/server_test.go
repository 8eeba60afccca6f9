package webconsole

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/brokerlab/brokerlab/cluster"
	"github.com/brokerlab/brokerlab/cluster/loopback"
	"github.com/brokerlab/brokerlab/cluster/servetest"
	"github.com/brokerlab/brokerlab/workloads/admin"
)

// dataRoutes has a body for each that would act, if it got through.
var dataRoutes = map[string]string{
	"GET api/info": "", "GET api/timeline": "", "GET api/nodes": "", "GET api/faults": "", "GET api/state": "",
	"GET api/throughput": "", "GET api/topics/notes/records": "", "GET api/groups/pay/offsets": "", "GET metrics": "",
	"POST api/faults":                  `{"verb": "kill", "who": "broker-1"}`,
	"POST api/wait":                    `{"for": "ready"}`,
	"POST api/topics":                  `{"name": "planted"}`,
	"POST api/topics/notes/partitions": `{"count": 2}`,
	"POST api/elections":               `{}`,
	"POST api/reassignments/plan":      `{}`,
	"POST api/reassignments":           `{}`,
	"DELETE api/topics/notes":          "", "DELETE api/faults": "", "DELETE api/faults/1": "",
}

type rig struct {
	t       *testing.T
	cluster *loopback.Cluster
	server  *Server
}

func newRig(t *testing.T, options Options) rig {
	t.Parallel()
	ctx := servetest.Context(t)
	c, err := loopback.Start(ctx, loopback.Options{Spec: cluster.Spec{Brokers: 1, Config: loopback.QuickTimeouts()}, Links: true, SkipFsync: true, ElasticTime: true})
	servetest.Must(t, err)
	t.Cleanup(c.Close)
	servetest.Must(t, c.CreateTopic(ctx, admin.Topic{Name: "notes", Partitions: 1, Replication: 1}))
	server, err := Listen(options)
	servetest.Must(t, err)
	t.Cleanup(server.Close)
	server.ServeCluster(c)
	return rig{t, c, server}
}

// expect makes a request with headers given as "Name: value", and returns the answer's body.
func (r rig) expect(status int, route, body string, headers ...string) string {
	r.t.Helper()
	method, path, _ := strings.Cut(route, " ")
	base, _, _ := strings.Cut(r.server.URL(), "#")
	request, err := http.NewRequestWithContext(servetest.Context(r.t), method, base+path, strings.NewReader(body))
	servetest.Must(r.t, err)
	request.Header.Set("Content-Type", "application/json")
	for _, header := range headers {
		name, value, _ := strings.Cut(header, ": ")
		if request.Header.Set(name, value); name == "Host" {
			request.Host = value
		}
	}
	response, err := http.DefaultClient.Do(request)
	servetest.Must(r.t, err)
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	servetest.Must(r.t, err)
	if response.StatusCode != status || response.Header.Get("Access-Control-Allow-Origin") != "" || response.Header.Get("X-Frame-Options") != "DENY" {
		r.t.Errorf("%s with %q: %s %v %.200s, want %d", route, headers, response.Status, response.Header, answer, status)
	}
	return string(answer)
}

func (r rig) expectUntouched() {
	r.t.Helper()
	_, kept := r.cluster.Partition("notes", 0)
	_, grown := r.cluster.Partition("notes", 1)
	_, planted := r.cluster.Partition("planted", 0)
	if faults := r.cluster.Faults(); len(faults) > 0 || !kept || grown || planted {
		r.t.Fatalf("a refused request had an effect: faults %v, kept %t, grown %t, planted %t", faults, kept, grown, planted)
	}
}

func TestAnotherSitesPageCanNeitherActNorRead(t *testing.T) {
	r := newRig(t, Options{Addr: "0"})
	for route, body := range dataRoutes {
		for _, header := range []string{"Host: other.test", "Origin: http://other.test", "Sec-Fetch-Site: cross-site"} {
			r.expect(http.StatusForbidden, route, body, header)
		}
		if body != "" {
			r.expect(http.StatusUnsupportedMediaType, route, body, "Content-Type: text/plain")
		}
	}
	r.expect(http.StatusForbidden, "OPTIONS api/faults", "", "Origin: http://other.test")
	r.expect(http.StatusForbidden, "GET ", "", "Host: other.test")
	r.expectUntouched()
	r.expect(http.StatusOK, "GET ", "", "Sec-Fetch-Site: cross-site") // A link to the page, which holds no data.
	r.expect(http.StatusOK, "POST api/topics", dataRoutes["POST api/topics"], "Origin: "+strings.TrimSuffix(r.server.URL(), "/"))
}

func TestOffLoopbackAllDataNeedsTheToken(t *testing.T) {
	r := newRig(t, Options{Addr: "0.0.0.0:0"})
	for route, body := range dataRoutes {
		r.expect(http.StatusUnauthorized, route, body)
		r.expect(http.StatusUnauthorized, route, body, "Authorization: Bearer guess")
	}
	r.expectUntouched()
	r.expect(http.StatusOK, "GET ", "")
	_, token, _ := strings.Cut(r.server.URL(), "#token=")
	r.expect(http.StatusOK, "GET metrics", "", "Authorization: Bearer "+token, "Host: lab.test")
	client, err := NewClient(Options{Addr: r.server.URL()})
	servetest.Must(t, err)
	_, err = client.Faults(t.Context())
	servetest.Must(t, err)
}

func TestTheTimelineCanBeFollowed(t *testing.T) {
	r := newRig(t, Options{Addr: "0"})
	var seen struct{ Entries []struct{ Number int } }
	servetest.Must(t, json.Unmarshal([]byte(r.expect(http.StatusOK, "GET api/timeline", "")), &seen))
	r.expect(http.StatusOK, "POST api/faults", `{"verb": "pause", "who": ["broker-1"]}`)
	news := r.expect(http.StatusOK, fmt.Sprint("GET api/timeline?after=", seen.Entries[len(seen.Entries)-1].Number), "")
	if !strings.Contains(news, "pause broker-1") || strings.Contains(news, "serves on") {
		t.Fatal(news)
	}
	r.expect(http.StatusBadRequest, "GET api/timeline?after=-1", "")
}
