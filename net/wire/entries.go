package wire

import "github.com/brokerlab/brokerlab/net/wire/internal/shape"

// MaxRequestEntries is the most array elements and tagged fields that one request may have in all. It is what bounds
// the memory of a decoded request, which the frame's size does not.
const MaxRequestEntries = 250_000

type apiVersion struct{ key, version int16 }

// layouts holds those of the large requests that one connection has sent: at most one for each version that is served.
type layouts map[apiVersion]shape.Request

// checkEntries refuses a request body past MaxRequestEntries. An entry takes at least a byte, so a short body needs
// no walk. Private requests are not kmsg's, and only a controller's listener serves them.
func (l *layouts) checkEntries(header RequestHeader, body []byte) error {
	if len(body) <= MaxRequestEntries || header.Key >= FirstPrivateKey {
		return nil
	}
	api := apiVersion{header.Key, header.Version}
	layout, known := (*l)[api]
	if !known {
		if *l == nil {
			*l = layouts{}
		}
		layout = shape.Of(header.Key, header.Version)
		(*l)[api] = layout
	}
	return layout.Check(body, MaxRequestEntries)
}
