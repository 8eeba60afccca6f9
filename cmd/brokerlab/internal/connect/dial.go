package connect

import (
	"context"
	"fmt"
	"net"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/brokerlab/brokerlab/cmd/brokerlab/internal/propfile"
)

const (
	// contactPatience leaves time for a broker that a script has only just started.
	contactPatience = 5 * time.Second
	contactPause    = 100 * time.Millisecond
	dialTimeoutMs   = 3000
)

// Client connects a client for admin requests, which the caller closes.
func (f *Flags) Client(ctx context.Context) (*kgo.Client, error) {
	properties, err := f.Properties()
	if err != nil {
		return nil, err
	}
	// kgo's default would describe a topic as it was up to five seconds before.
	return f.Dial(ctx, properties, kgo.MetadataMinAge(10*time.Millisecond))
}

// Properties are the client properties from the file, and over them those from the command line.
func (f *Flags) Properties() (*Properties, error) {
	return Load(f.configFile, "--command-property", f.pairs)
}

// Load reads the properties in a file, unless path is empty, and over them the KEY=VALUE arguments of a flag.
func Load(path, flag string, pairs []string) (*Properties, error) {
	typed, err := propfile.Pairs(flag, pairs)
	if err != nil {
		return nil, InputError{err}
	}
	var saved map[string]string
	if path != "" {
		if saved, err = propfile.ReadUntrimmed(path); err != nil {
			return nil, InputError{err}
		}
	}
	return NewProperties(saved, typed), nil
}

// Dial returns a client once a broker has answered it. The caller has read the properties of its own kind of client
// into options. Dial reads those that all clients share, and warns of the rest.
func (f *Flags) Dial(ctx context.Context, p *Properties, options ...kgo.Opt) (*kgo.Client, error) {
	if f.servers != "" {
		p.Set("bootstrap.servers", f.servers)
	}
	servers := seeds(p)
	apiTimeout := p.Millis("default.api.timeout.ms", 60000)
	options = append(append(sharedOptions(p), kgo.SeedBrokers(servers...), kgo.RetryTimeout(apiTimeout)), options...)
	if err := f.Settle("client", p); err != nil {
		return nil, err
	}
	client, err := kgo.NewClient(options...)
	if err != nil {
		return nil, Invalidf("the client properties are not usable: %w", err)
	}
	if err := contact(ctx, client, min(apiTimeout, contactPatience)); err != nil {
		client.Close()
		if isRefusedForGood(err) {
			return nil, Refusedf("cannot connect to %s: %w\n%s", strings.Join(servers, ","), err, contactAdvice(err))
		}
		return nil, fmt.Errorf("no Kafka broker answered at %s: %w\n%s", strings.Join(servers, ","), err, contactAdvice(err))
	}
	return client, nil
}

// Settle ends the reading of some kind of properties: it returns their errors, or else warns of those left unread.
func (f *Flags) Settle(kind string, p *Properties) error {
	if err := p.Err(); err != nil {
		return err
	}
	if unread := p.Unread(); len(unread) > 0 {
		for i, name := range unread {
			unread[i] = propfile.Showable(name)
		}
		f.command.PrintErrf("Warning: these %s properties have no effect here: %s\n", kind, strings.Join(unread, ", "))
	}
	return nil
}

var listenerPrefix = regexp.MustCompile(`^(PLAINTEXT|SSL|SASL_PLAINTEXT|SASL_SSL)://`)

func seeds(p *Properties) (servers []string) {
	for server := range strings.SplitSeq(p.Text("bootstrap.servers", ""), ",") {
		if server = listenerPrefix.ReplaceAllString(strings.TrimSpace(server), ""); server == "" {
			continue
		}
		_, port, _ := net.SplitHostPort(server)
		if _, err := strconv.ParseUint(port, 10, 16); err != nil {
			p.Refusef("--bootstrap-server takes HOST:PORT, such as %s, not %.100q", exampleServer, server)
		}
		servers = append(servers, server)
	}
	if len(servers) == 0 {
		p.Refusef("name a broker, as in --bootstrap-server %s", exampleServer)
	}
	return servers
}

func sharedOptions(p *Properties) []kgo.Opt {
	dialer := &net.Dialer{Timeout: p.Millis("socket.connection.setup.timeout.ms", dialTimeoutMs)}
	options := []kgo.Opt{
		kgo.ClientID(p.Text("client.id", "brokerlab")),
		kgo.MetadataMaxAge(p.Millis("metadata.max.age.ms", 300000)),
		kgo.RequestTimeoutOverhead(p.Millis("request.timeout.ms", 30000)),
		kgo.DisableClientMetrics(),
	}
	if p.Has("retry.backoff.ms") {
		backoff := p.Millis("retry.backoff.ms", 0)
		options = append(options, kgo.RetryBackoffFn(func(int) time.Duration { return backoff }))
	}
	return append(options, p.Security().Options(dialer.DialContext)...)
}

// contact waits for any broker's answer. It returns the most telling error: a refusal says more than the deadline.
func contact(ctx context.Context, client *kgo.Client, patience time.Duration) error {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	cause := fmt.Errorf("nothing came within %v", patience)
	for ctx.Err() == nil {
		err := client.Ping(ctx)
		if err == nil || isRefusedForGood(err) {
			return err
		}
		if ctx.Err() == nil {
			cause = err
		}
		select {
		case <-ctx.Done():
		case <-time.After(contactPause):
		}
	}
	return cause
}
