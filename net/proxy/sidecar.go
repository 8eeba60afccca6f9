package proxy

import (
	"bufio"
	"context"
	"crypto/tls"
	"errors"
	"io"
	"net"
	"strconv"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/brokerlab/brokerlab/net/security"

	"github.com/brokerlab/brokerlab/internal/ports"
	"github.com/brokerlab/brokerlab/net/wire"
)

// Sidecar gives one program addresses of its own for the fronts, and puts them in every answer that names a broker. So
// all that the program sends is known to be its machine's, whatever client ids it uses.
//
// It stands on the program's side of every fault. A dead broker shows as a connection that is reset, not as one that is
// refused.
type Sidecar struct {
	proxy         *Proxy
	machine, user string
	tap           Tap
	ctx           context.Context
	cancel        context.CancelFunc
	running       sync.WaitGroup

	mu        sync.Mutex
	listeners map[*front]*net.TCPListener
}

// Tap hears what passes a sidecar. Its functions run on many goroutines, and must not wait.
type Tap struct {
	Clock   func() time.Duration
	Observe func(listener string, exchange wire.Exchange)
	// Refused hears why a connection was not relayed.
	Refused func(error)
}

// Sidecar listens on nothing yet. The caller must close it.
func (p *Proxy) Sidecar(machine, user string, tap Tap) *Sidecar {
	s := &Sidecar{proxy: p, machine: machine, user: user, tap: tap, listeners: map[*front]*net.TCPListener{}}
	s.ctx, s.cancel = context.WithCancel(p.ctx)
	return s
}

// Addr is where the program reaches a front. Any other address stays as it is.
func (s *Sidecar) Addr(public string) (string, error) {
	f := s.proxy.frontAt(public)
	if f == nil {
		return public, nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.listeners[f] == nil {
		l, err := ports.Listen("127.0.0.1:0")
		if err != nil {
			return "", err
		}
		s.listeners[f] = l
		context.AfterFunc(s.ctx, func() { _ = l.Close() })
		s.running.Go(func() {
			s.proxy.acceptAll(l, &s.running, func(caller *net.TCPConn) { s.relay(s.proxy.accepted(caller), f) })
		})
	}
	return s.listeners[f].Addr().String(), nil
}

// Close ends every connection, and returns once the tap has heard the last of them.
func (s *Sidecar) Close() {
	s.cancel()
	s.running.Wait()
}

func (s *Sidecar) readdress(host string, port int32) (string, int32) {
	own, err := s.Addr(net.JoinHostPort(host, strconv.Itoa(int(port))))
	if err != nil {
		s.tap.Refused(err)
		return host, 0 // The program must not get round its sidecar.
	}
	host, text, _ := net.SplitHostPort(own)
	number, _ := strconv.ParseInt(text, 10, 32)
	return host, int32(number)
}

func (s *Sidecar) relay(caller *socket, f *front) {
	defer caller.close()
	conn, err := f.dialAs(s.ctx, s.machine)
	if err != nil {
		caller.reset()
		return
	}
	broker := s.proxy.dialled(conn)
	defer broker.close()
	defer context.AfterFunc(s.ctx, func() {
		caller.reset()
		broker.close()
	})()
	answers := &splitter{source: bufio.NewReader(broker)}
	if s.logIn(broker, answers) != nil {
		caller.reset()
		return
	}

	var mu sync.Mutex
	talk := wire.Conversation{Clock: s.tap.Clock, Readdress: s.readdress, Observe: func(e wire.Exchange) { s.tap.Observe(f.machine, e) }}
	defer talk.Close()
	var answering sync.WaitGroup
	answering.Go(func() {
		err := copyFrames(caller, answers, func(frame []byte) []byte {
			mu.Lock()
			defer mu.Unlock()
			return talk.Answer(frame)
		})
		// A reset stays one, and so does a close.
		if errors.Is(err, io.EOF) {
			caller.close()
		} else {
			caller.reset()
		}
	})
	err = copyFrames(broker, &splitter{source: bufio.NewReader(caller)}, func(frame []byte) []byte {
		mu.Lock()
		defer mu.Unlock()
		talk.Request(frame)
		return frame
	})
	if _, isPlain := errors.AsType[tls.RecordHeaderError](err); isPlain {
		s.tap.Refused(errors.New("it speaks plain text, and the cluster wants TLS"))
	} else if errors.Is(err, errNotKafka) || security.IsAlert(err) {
		s.tap.Refused(err)
	}
	broker.close()
	answering.Wait()
}

// logIn does so for a program that knows of no security, on a cluster that must know who it is. With TLS that is its own job.
func (s *Sidecar) logIn(broker *socket, answers *splitter) error {
	if s.proxy.realm == nil || s.proxy.realm.HasTLS() {
		return nil
	}
	token, _ := s.proxy.realm.Client(s.user).Prover()(nil) // PLAIN has one, and no way to fail.
	for _, req := range []kmsg.Request{&kmsg.SASLHandshakeRequest{Version: 1, Mechanism: security.Plain}, &kmsg.SASLAuthenticateRequest{SASLAuthBytes: token}} {
		if _, err := broker.Write(new(kmsg.RequestFormatter).AppendRequest(nil, req, 0)); err != nil {
			return err
		}
		// A broker that refuses also hangs up.
		if _, _, err := answers.next(); err != nil {
			return err
		}
	}
	return nil
}

func copyFrames(to *socket, source *splitter, pass func(frame []byte) []byte) error {
	for {
		data, _, err := source.next()
		if err == nil {
			data, err = source.complete(data)
		}
		if err == nil {
			_, err = to.Write(withSize(pass(data[sizePrefixBytes:])))
		}
		if err != nil {
			return err
		}
	}
}
