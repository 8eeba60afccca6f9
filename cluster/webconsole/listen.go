// Package webconsole serves the console, the JSON API and Prometheus metrics for a running cluster or node.
package webconsole

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/brokerlab/brokerlab/cluster/webconsole/internal/faultapi"
	"github.com/brokerlab/brokerlab/cluster/webconsole/internal/guard"
)

// Limits on a connection.
const (
	maxHeaderBytes = 64 << 10
	readTimeout    = 30 * time.Second
	writeTimeout   = faultapi.MaxWait + time.Minute
	idleTimeout    = 2 * time.Minute
	// closeGrace is how long Close lets answers leave.
	closeGrace = time.Second
)

// serverName is in every answer, so that a Client can tell when another program has the port.
const serverName = "brokerlab"

// Options says where a server listens, and who may use it.
type Options struct {
	// Addr is HOST:PORT. With no host, as in ":9080" or "9080", it is on loopback. Port 0 picks a free one.
	Addr string
	// Token, if set, must come with every request for data. Off loopback, or with NeedsToken, one is made up if none is given.
	Token string
	// NeedsToken is for a cluster that tells its clients apart. The console acts as a super user there.
	NeedsToken bool
	// Version is what the server calls its program's version.
	Version string
}

// HostPort returns the address in full, or says what is wrong with the options.
func (o Options) HostPort() (string, error) {
	if strings.ContainsFunc(o.Token, func(r rune) bool { return r <= ' ' || r > '~' }) {
		return "", errors.New("a token is printable ASCII with no spaces")
	}
	addr := o.Addr
	if !strings.Contains(addr, ":") {
		addr = ":" + addr
	}
	host, port, err := net.SplitHostPort(addr)
	if _, badPort := strconv.ParseUint(port, 10, 16); err != nil || badPort != nil {
		return "", fmt.Errorf("%.100q is not an address: give a port, or HOST:PORT such as 127.0.0.1:9080", o.Addr)
	}
	return net.JoinHostPort(cmp.Or(host, "127.0.0.1"), port), nil
}

// Server holds its port from Listen on, and answers once ServeCluster or ServeNode has been called.
type Server struct {
	listener net.Listener
	guard    guard.Guard
	url      string
	version  string
	http     http.Server
	// stopping ends the requests that wait.
	stopping context.CancelFunc
	running  sync.WaitGroup
}

// Listen takes the port, so that a caller learns that it is in use before starting any broker.
func Listen(o Options) (*Server, error) {
	addr, err := o.HostPort()
	if err != nil {
		return nil, err
	}
	listener, err := net.Listen("tcp", addr)
	if err != nil {
		return nil, err
	}
	bound := *listener.Addr().(*net.TCPAddr)
	s := &Server{listener: listener, version: o.Version, guard: guard.Guard{Token: o.Token, Exposed: !bound.IP.IsLoopback()}}
	if bound.IP.IsUnspecified() {
		bound.IP = net.IPv4(127, 0, 0, 1) // Browsers refuse to open 0.0.0.0.
	}
	s.url = "http://" + bound.String() + "/"
	if (s.guard.Exposed || o.NeedsToken) && o.Token == "" {
		s.guard.Token = rand.Text()
		s.url += "#token=" + s.guard.Token
	}
	var ctx context.Context
	ctx, s.stopping = context.WithCancel(context.Background())
	s.http = http.Server{
		MaxHeaderBytes: maxHeaderBytes,
		ReadTimeout:    readTimeout,
		WriteTimeout:   writeTimeout,
		IdleTimeout:    idleTimeout,
		BaseContext:    func(net.Listener) context.Context { return ctx },
	}
	return s, nil
}

// URL opens the console. It holds the token only if Listen made that up.
func (s *Server) URL() string { return s.url }

// serve answers until Close, and then calls release.
func (s *Server) serve(handler http.Handler, release func()) {
	guarded := s.guard.Site(handler)
	s.http.Handler = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Server", serverName)
		guarded.ServeHTTP(w, r)
	})
	s.running.Go(func() {
		defer release()
		_ = s.http.Serve(s.listener) // It retries what it can, and ends with Close.
	})
}

// Close ends the requests that wait, lets their answers leave, and frees the port. It may be called again.
func (s *Server) Close() {
	s.stopping()
	ctx, cancel := context.WithTimeout(context.Background(), closeGrace)
	defer cancel()
	if s.http.Shutdown(ctx) != nil {
		_ = s.http.Close()
	}
	_ = s.listener.Close() // Shutdown knows of it only once it is served.
	s.running.Wait()
}
