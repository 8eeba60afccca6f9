package webconsole

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/brokerlab/brokerlab/cluster/loopback"
	"github.com/brokerlab/brokerlab/cluster/webconsole/internal/faultapi"
	"github.com/brokerlab/brokerlab/cluster/webconsole/internal/jsonhttp"
	"github.com/brokerlab/brokerlab/internal/fault"
)

// The bodies of the routes that a Client calls.
type (
	FaultList = faultapi.List
	NodeList  = faultapi.NodeList
	Wait      = faultapi.Wait
	Waited    = faultapi.Waited
)

const (
	// answerPatience is how long a call may take, beyond the time that the server is allowed to wait.
	answerPatience = 15 * time.Second
	maxAnswerBytes = 16 << 20
)

// ErrNoServer means that nothing answered, or something other than brokerlab.
var ErrNoServer = errors.New("no brokerlab cluster answers")

// Refusal is a request that the server turned down, or would have.
type Refusal struct {
	// Status is HTTP's.
	Status int
	Reason string
}

func (r *Refusal) Error() string { return r.Reason }

// Client calls a server's fault routes.
type Client struct{ addr, token string }

// NewClient takes the Addr and Token that a server was given. Addr may also be its URL.
func NewClient(o Options) (*Client, error) {
	if link, err := url.Parse(o.Addr); err == nil && link.Scheme == "http" && link.Host != "" {
		o.Addr = link.Host
		if token, ok := strings.CutPrefix(link.Fragment, "token="); ok {
			o.Token = token
		}
	}
	addr, err := o.HostPort()
	if err != nil {
		return nil, err
	}
	return &Client{addr, o.Token}, nil
}

// Inject returns once the fault is in effect. One that no cluster would take is refused without a call.
func (c *Client) Inject(ctx context.Context, f fault.Fault) (injected loopback.Injected, err error) {
	if err := f.Check(); err != nil {
		return injected, &Refusal{http.StatusBadRequest, err.Error()}
	}
	return post[loopback.Injected](ctx, c, "faults", f, faultapi.InjectTimeout)
}

// Wait returns once a condition holds.
func (c *Client) Wait(ctx context.Context, wait Wait) (Waited, error) {
	timeout, err := wait.Check()
	if err != nil {
		return Waited{}, &Refusal{http.StatusBadRequest, err.Error()}
	}
	return post[Waited](ctx, c, "wait", wait, timeout)
}

// Faults lists the faults in force.
func (c *Client) Faults(ctx context.Context) (FaultList, error) {
	return call[FaultList](ctx, c, http.MethodGet, "faults", nil, 0)
}

// Undo undoes one fault, and returns it.
func (c *Client) Undo(ctx context.Context, id int) (FaultList, error) {
	return call[FaultList](ctx, c, http.MethodDelete, "faults/"+strconv.Itoa(id), nil, 0)
}

// Heal undoes every fault, and returns them.
func (c *Client) Heal(ctx context.Context) (FaultList, error) {
	return call[FaultList](ctx, c, http.MethodDelete, "faults", nil, 0)
}

// Nodes lists the brokers and controllers.
func (c *Client) Nodes(ctx context.Context) (NodeList, error) {
	return call[NodeList](ctx, c, http.MethodGet, "nodes", nil, 0)
}

func post[Answer, Body any](ctx context.Context, c *Client, path string, body Body, waits time.Duration) (answer Answer, err error) {
	encoded, err := json.Marshal(body)
	if err != nil {
		return answer, err
	}
	return call[Answer](ctx, c, http.MethodPost, path, encoded, waits)
}

// call makes a request, which the server may hold for as long as waits.
func call[Answer any](ctx context.Context, c *Client, method, path string, body []byte, waits time.Duration) (answer Answer, err error) {
	ctx, cancel := context.WithTimeout(ctx, waits+answerPatience)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, method, "http://"+c.addr+"/api/"+path, bytes.NewReader(body))
	if err != nil {
		return answer, &Refusal{http.StatusBadRequest, fmt.Sprintf("%.100q is not an address", c.addr)}
	}
	request.Header.Set("Content-Type", "application/json")
	if c.token != "" {
		request.Header.Set("Authorization", "Bearer "+c.token)
	}
	// A bare transport follows no redirect and uses no proxy, so the token goes to that address alone.
	response, err := (&http.Transport{DisableKeepAlives: true}).RoundTrip(request)
	if err != nil {
		return answer, fmt.Errorf("%w at %s: %w", ErrNoServer, c.addr, err)
	}
	defer response.Body.Close()
	decoder := json.NewDecoder(io.LimitReader(response.Body, maxAnswerBytes))
	var failure jsonhttp.Failure
	switch {
	case response.Header.Get("Server") != serverName:
		return answer, fmt.Errorf("%w at %s: another program does", ErrNoServer, c.addr)
	case response.StatusCode != http.StatusOK:
		_ = decoder.Decode(&failure) // The status must do, then.
		return answer, &Refusal{response.StatusCode, cmp.Or(failure.Error, response.Status)}
	}
	if err := decoder.Decode(&answer); err != nil {
		return answer, fmt.Errorf("the answer from %s: %w", c.addr, err)
	}
	return answer, nil
}
