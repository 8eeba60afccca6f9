package webconsole

import (
	"cmp"
	"net/http"
	"strconv"

	"github.com/brokerlab/brokerlab/net/security"

	"github.com/brokerlab/brokerlab/cluster/loopback"
	"github.com/brokerlab/brokerlab/cluster/webconsole/internal/faultapi"
	"github.com/brokerlab/brokerlab/cluster/webconsole/internal/jsonhttp"
	"github.com/brokerlab/brokerlab/cluster/webconsole/internal/page"
	"github.com/brokerlab/brokerlab/internal/timeline"
)

// source is what a server shows.
type source struct {
	addrs    []string
	timeline *timeline.Timeline
	client   *security.Client
	// cluster is nil for a single node, which takes no faults.
	cluster *loopback.Cluster
}

// ServeCluster starts to answer for a cluster, faults included.
func (s *Server) ServeCluster(c *loopback.Cluster) {
	s.show(source{addrs: c.Addrs(), timeline: c.Timeline(), client: c.LabClient(), cluster: c})
}

// Node is one broker of any cluster. It need not serve yet.
type Node struct {
	// Addr is where it takes clients.
	Addr string
	// Client is how to connect there. It is nil for plain text.
	Client *security.Client
	// Timeline gets its events.
	Timeline *timeline.Timeline
}

// ServeNode starts to answer for the cluster that a node belongs to, without faults.
func (s *Server) ServeNode(n Node) {
	s.show(source{addrs: []string{n.Addr}, timeline: n.Timeline, client: n.Client})
}

// show puts every route but the page's own files on one mux, so that none can be left outside the guard.
func (s *Server) show(from source) {
	data := http.NewServeMux()
	release := watch(data, from)
	about := from.describe(s.version)
	data.Handle("GET /api/info", jsonhttp.Handle(func(*http.Request) (info, error) { return about, nil }))
	data.Handle("GET /api/timeline", jsonhttp.Handle(from.entries))
	faultapi.Routes(data, from.cluster)

	site, guarded := http.NewServeMux(), s.guard.Data(jsonhttp.Only(data))
	site.Handle("/api/", guarded)
	site.Handle("/metrics", guarded)
	page.Routes(site)
	s.serve(site, release)
}

type info struct {
	Mode      string          `json:"mode"`
	Version   string          `json:"version"`
	Bootstrap []string        `json:"bootstrap"`
	Faults    bool            `json:"faults"`
	Verbs     []faultapi.Verb `json:"verbs"`
	Keys      []faultapi.Key  `json:"keys"`
}

func (from source) describe(version string) info {
	about := info{Mode: "serve", Version: version, Bootstrap: from.addrs, Verbs: []faultapi.Verb{}, Keys: []faultapi.Key{}}
	if from.cluster != nil {
		about.Mode, about.Faults, about.Verbs, about.Keys = "cluster", true, faultapi.Verbs(), faultapi.Keys()
	}
	return about
}

type entryList struct {
	Entries []timeline.Entry `json:"entries"`
}

func (from source) entries(r *http.Request) (entryList, error) {
	text := cmp.Or(r.URL.Query().Get("after"), "0")
	after, err := strconv.ParseUint(text, 10, 63)
	if err != nil {
		return entryList{}, jsonhttp.Errorf(http.StatusBadRequest, `"after" is an entry's number, not %.60q`, text)
	}
	return entryList{from.timeline.After(int64(after))}, nil
}
