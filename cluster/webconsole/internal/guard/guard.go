// Package guard keeps other sites' pages, and strangers on the network, away from the console.
package guard

import (
	"crypto/sha256"
	"crypto/subtle"
	"net/http"
	"net/netip"
	"net/url"
	"strings"

	"github.com/brokerlab/brokerlab/cluster/webconsole/internal/jsonhttp"
)

// Guard says who may use a server.
type Guard struct {
	// Token, if not empty, must come with every request for data.
	Token string
	// Exposed says that the server listens off loopback. It may then go by any name, and relies on Token.
	Exposed bool
}

// headers go with every answer. None of CORS is among them, so a browser shows no answer to another origin.
var headers = map[string]string{
	"Content-Security-Policy":      "default-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
	"X-Content-Type-Options":       "nosniff",
	"X-Frame-Options":              "DENY",
	"Cross-Origin-Resource-Policy": "same-origin",
	"Referrer-Policy":              "same-origin",
	"Cache-Control":                "no-store",
}

// Site guards the whole server, the page included.
func (g Guard) Site(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		for name, value := range headers {
			w.Header().Set(name, value)
		}
		switch origin, sent := r.Header["Origin"]; {
		case !g.Exposed && !isLoopback(r.Host):
			// A site that points its own name at 127.0.0.1 is its own origin, so only the name gives it away.
			jsonhttp.Fail(w, jsonhttp.Errorf(http.StatusForbidden, "the Host %.100q is refused: use localhost or 127.0.0.1", r.Host))
		case sent && !g.isOwn(origin[0], r.Host):
			jsonhttp.Fail(w, jsonhttp.Errorf(http.StatusForbidden, "the Origin %.100q is refused: only the console's own page may call it", origin[0]))
		default:
			next.ServeHTTP(w, r)
		}
	})
}

// Data guards, within Site, every route that reads or changes the cluster.
func (g Guard) Data(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch site := r.Header.Get("Sec-Fetch-Site"); {
		case site != "" && site != "same-origin" && site != "none":
			// An image, a script or a link on another page sends no Origin.
			jsonhttp.Fail(w, jsonhttp.Errorf(http.StatusForbidden, "a request from another site's page is refused"))
		case (g.Exposed || g.Token != "") && !g.bearsToken(r):
			w.Header().Set("WWW-Authenticate", `Bearer realm="brokerlab"`)
			jsonhttp.Fail(w, jsonhttp.Errorf(http.StatusUnauthorized, `the token is missing or wrong: send "Authorization: Bearer TOKEN"`))
		default:
			next.ServeHTTP(w, r)
		}
	})
}

// isLoopback ignores the port, which a tunnel may change.
func isLoopback(host string) bool {
	name := (&url.URL{Host: host}).Hostname()
	addr, err := netip.ParseAddr(name)
	return strings.EqualFold(name, "localhost") || err == nil && addr.IsLoopback()
}

// isOwn accepts HTTPS off loopback, so that a proxy in front can add TLS.
func (g Guard) isOwn(origin, host string) bool {
	return strings.EqualFold(origin, "http://"+host) || g.Exposed && strings.EqualFold(origin, "https://"+host)
}

// bearsToken compares hashes, so that the time it takes tells neither the token's length nor how much of it matched.
func (g Guard) bearsToken(r *http.Request) bool {
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	got, want := sha256.Sum256([]byte(token)), sha256.Sum256([]byte(g.Token))
	return strings.EqualFold(scheme, "Bearer") && token != "" && subtle.ConstantTimeCompare(got[:], want[:]) == 1
}
