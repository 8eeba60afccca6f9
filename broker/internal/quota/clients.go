package quota

import (
	"maps"
	"math"
	"strings"
	"time"

	"github.com/brokerlab/brokerlab/broker/internal/configs"
	"github.com/brokerlab/brokerlab/broker/internal/metadata"
	"github.com/brokerlab/brokerlab/internal/host"
	"github.com/brokerlab/brokerlab/net/wire"
)

// Clients is what each client has used of one broker. A quota holds for each broker by itself.
type Clients struct {
	host     host.Host
	settings *configs.View
	image    *metadata.Image
	rates    map[sharers]*Rate
	// sweepAt is the number of rates at which those that have gone quiet are dropped.
	sweepAt int
}

// sharers is the clients that share one rate: those of a user, of a client id, or of both.
type sharers struct {
	key string
	metadata.QuotaEntity
}

// NewClients follows the quotas in an image.
func NewClients(h host.Host, view *configs.View, image *metadata.Image) *Clients {
	return &Clients{host: h, settings: view, image: image, rates: map[sharers]*Rate{}}
}

// Meter is one quota of one client. The zero value has no limit.
type Meter struct {
	clients   *Clients
	rate      *Rate
	windows   Windows
	perSecond float64
}

// MeterOf finds the quota under a key that is the most specific for a call. A user's comes before a client id's, and a
// name's before a default.
func (c *Clients) MeterOf(call *wire.Call, key string) Meter {
	own := metadata.QuotaEntity{User: strings.TrimPrefix(call.Caller.Principal, "User:"), ClientID: call.ClientID()}
	for _, user := range []string{own.User, metadata.DefaultEntity, ""} {
		for i, clientID := range []string{own.ClientID, metadata.DefaultEntity, ""} {
			limit, ok := c.image.Quotas(metadata.QuotaEntity{User: user, ClientID: clientID})[key]
			if !ok || i == 0 && clientID == "" {
				continue
			}
			if user == "" {
				own.User = ""
			}
			if clientID == "" {
				own.ClientID = ""
			}
			windows := Windows{c.settings.Int("quota.window.num"), time.Duration(c.settings.Int("quota.window.size.seconds")) * time.Second}
			return Meter{c, c.rateOf(sharers{key, own}, windows), windows, limit}
		}
	}
	return Meter{}
}

func (c *Clients) rateOf(who sharers, w Windows) *Rate {
	if c.rates[who] != nil {
		return c.rates[who]
	}
	if len(c.rates) >= c.sweepAt {
		maps.DeleteFunc(c.rates, func(_ sharers, r *Rate) bool {
			r.forget(c.host.Now(), w)
			return len(r.samples) == 0
		})
		c.sweepAt = max(1000, 2*len(c.rates))
	}
	c.rates[who] = new(Rate)
	return c.rates[who]
}

func (m Meter) hasLimit() bool { return m.rate != nil }

// Charge records a use, and returns how long the client must now wait.
func (m Meter) Charge(amount float64) time.Duration {
	if !m.hasLimit() {
		return 0
	}
	now := m.clients.host.Now()
	m.rate.Record(now, m.windows, amount)
	return m.rate.Excess(now, m.windows, m.perSecond)
}

// Window is the length of one.
func (m Meter) Window() time.Duration { return m.windows.Length }

// Burst is the most that a client can use at once without having to wait.
func (m Meter) Burst() int {
	if !m.hasLimit() {
		return math.MaxInt32
	}
	return int(min(m.perSecond*float64(m.windows.Count-1)*m.windows.Length.Seconds(), math.MaxInt32))
}
