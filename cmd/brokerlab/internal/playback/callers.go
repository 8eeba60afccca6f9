package playback

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/brokerlab/brokerlab/internal/cluster"
	"github.com/brokerlab/brokerlab/internal/cluster/loopback"
	"github.com/brokerlab/brokerlab/internal/host"
	"github.com/brokerlab/brokerlab/net/wire"
)

// maxExamples is how many of the other callers an error names.
const maxExamples = 5

// callers watches the requests that come from outside the cluster. It is safe for concurrent use.
type callers struct {
	// firstTraffic gets the first Produce or Fetch, in words.
	firstTraffic chan string
	stopWatching func()

	mu         sync.Mutex
	sawTraffic bool
	// named holds each client(ID) that a fault names, and whether it has called.
	named map[string]bool
	// examples holds the first few callers.
	examples []string
}

func watchCallers(network host.Network, faults []*fault) *callers {
	c := &callers{firstTraffic: make(chan string, 1), named: map[string]bool{}}
	for _, f := range faults {
		for _, name := range slices.Concat(ends(f.request)...) {
			if cluster.IsOutsider(name) {
				c.named[name] = false
			}
		}
	}
	c.stopWatching = network.Intercept(host.Interception{Matches: func(dialler, _ string, request []byte) bool {
		if cluster.IsOutsider(dialler) {
			c.see(dialler, request)
		}
		return false
	}})
	return c
}

// ends lists the sets of machines between which a fault on links acts.
func ends(r loopback.Request) [][]string { return append([][]string{r.Who, r.From}, r.Sides...) }

func (c *callers) see(caller string, request []byte) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if _, ok := c.named[caller]; ok {
		c.named[caller] = true
	}
	if len(c.examples) < maxExamples && !slices.Contains(c.examples, caller) {
		c.examples = append(c.examples, caller)
	}
	if c.sawTraffic {
		return
	}
	header, ok := wire.PeekRequest(request)
	if key := kmsg.Key(header.Key); ok && (key == kmsg.Produce || key == kmsg.Fetch) {
		c.sawTraffic = true
		c.firstTraffic <- fmt.Sprintf("the first %s of %.100s", key.Name(), caller)
	}
}

// checkPresent returns cluster.ErrNobody if one end of a fault is only clients that have never called. The cluster
// would take such a fault, and a mistaken client.id would pass for a test.
func (c *callers) checkPresent(r loopback.Request) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	isPresent := func(name string) bool {
		called, isClient := c.named[name]
		return called || !isClient
	}
	for _, names := range ends(r) {
		if len(names) == 0 || slices.ContainsFunc(names, isPresent) {
			continue
		}
		if len(c.examples) == 0 {
			return fmt.Errorf("%w: no client has called", cluster.ErrNobody)
		}
		return fmt.Errorf("%w: no client has called with that client.id; callers include %.500s",
			cluster.ErrNobody, strings.Join(c.examples, ", "))
	}
	return nil
}
