package client

import (
	"fmt"
	"strings"
	"time"

	"github.com/brokerlab/brokerlab/internal/settings"
)

// unboundedInFlight is the Java consumer's limit, which is set so high as never to matter.
const unboundedInFlight = 100

// Config is the settings that producers and consumers share.
type Config struct {
	ClientID       string
	Bootstrap      []string
	RequestTimeout time.Duration
	Retry          Backoff
	MaxInFlight    int
	MaxMetadataAge time.Duration
	// AutoCreate lets a request for metadata create its topics.
	AutoCreate bool
	// LocalMetadata takes all metadata from the first bootstrap address, for a client that can always reach it.
	// Java has no such setting.
	LocalMetadata bool

	reconnect        Backoff
	setupTimeout     Backoff
	maxIdle          time.Duration
	rebootstrap      bool
	direct           bool
	rebootstrapAfter time.Duration
}

// ParseConfig reads a producer's or a consumer's settings. It leaves Bootstrap to the caller.
func ParseConfig(v settings.Values) (Config, error) {
	if protocol := v.String("security.protocol"); !strings.EqualFold(protocol, "PLAINTEXT") {
		return Config{}, fmt.Errorf("security.protocol=%s: a scenario's clients are secured by cluster.secure, or on --target external by --command-config", protocol)
	}
	c := Config{
		ClientID:       v.String("client.id"),
		RequestTimeout: v.Millis("request.timeout.ms"),
		Retry:          Backoff{v.Millis("retry.backoff.ms"), v.Millis("retry.backoff.max.ms")},
		MaxInFlight:    unboundedInFlight,
		reconnect:      Backoff{v.Millis("reconnect.backoff.ms"), v.Millis("reconnect.backoff.max.ms")},
		setupTimeout: Backoff{
			max(0, v.Millis("socket.connection.setup.timeout.ms")),
			max(0, v.Millis("socket.connection.setup.timeout.max.ms")),
		},
		maxIdle:          v.Millis("connections.max.idle.ms"),
		MaxMetadataAge:   v.Millis("metadata.max.age.ms"),
		rebootstrap:      strings.EqualFold(v.String("metadata.recovery.strategy"), "rebootstrap"),
		rebootstrapAfter: v.Millis("metadata.recovery.rebootstrap.trigger.ms"),
	}
	if v.IsSet("reconnect.backoff.ms") && !v.IsSet("reconnect.backoff.max.ms") {
		c.reconnect.Max = c.reconnect.Initial
	}
	if c.maxIdle < 0 {
		c.maxIdle = settings.Forever
	}
	// A timeout of zero would fire without time passing, for ever. Java's clock has the same floor.
	c.RequestTimeout = max(c.RequestTimeout, time.Millisecond)
	c.setupTimeout = Backoff{max(c.setupTimeout.Initial, time.Millisecond), max(c.setupTimeout.Max, time.Millisecond)}
	return c, nil
}
