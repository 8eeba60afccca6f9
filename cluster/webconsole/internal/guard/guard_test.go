package guard

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

func TestOnlyTheConsolesOwnCallersGetThrough(t *testing.T) {
	open, locked, exposed := Guard{}, Guard{Token: "secret"}, Guard{Token: "secret", Exposed: true}
	const own, bearer = "127.0.0.1:1", "Authorization: Bearer secret"
	for _, c := range []struct {
		name    string
		guard   Guard
		host    string
		headers []string
		want    int
	}{
		{"curl", open, own, nil, 200},
		{"localhost through a tunnel", open, "LOCALHOST:2", nil, 200},
		{"IPv6", open, "[::1]:1", nil, 200},
		{"the page", open, own, []string{"Origin: http://" + own, "Sec-Fetch-Site: same-origin"}, 200},
		{"the address bar", open, own, []string{"Sec-Fetch-Site: none"}, 200},

		{"a rebound name", open, "other.test:1", []string{"Origin: http://other.test:1", "Sec-Fetch-Site: same-origin"}, 403},
		{"a name that begins like loopback", open, "127.0.0.1.other.test", nil, 403},
		{"a name that begins like localhost", open, "localhost.other.test:1", nil, 403},
		{"no name", open, "", nil, 403},
		{"a rebound name with the token", locked, "other.test:1", []string{bearer}, 403},
		{"another origin", open, own, []string{"Origin: http://other.test"}, 403},
		{"another port", open, own, []string{"Origin: http://127.0.0.1:2"}, 403},
		{"another scheme", open, own, []string{"Origin: https://" + own}, 403},
		{"a sandboxed frame", open, own, []string{"Origin: null"}, 403},
		{"an image on another site", open, own, []string{"Sec-Fetch-Site: cross-site"}, 403},
		{"an image on another port", open, own, []string{"Sec-Fetch-Site: same-site"}, 403},

		{"the token", locked, own, []string{bearer}, 200},
		{"no token", locked, own, nil, 401},
		{"part of the token", locked, own, []string{"Authorization: Bearer secre"}, 401},
		{"the token under another scheme", locked, own, []string{"Authorization: Basic secret"}, 401},
		{"any name off loopback", exposed, "lab:1", []string{bearer}, 200},
		{"TLS in front", exposed, "lab", []string{bearer, "Origin: https://lab"}, 200},
		{"loopback's name off loopback", exposed, own, nil, 401},
		{"another origin with the token", exposed, "lab:1", []string{bearer, "Origin: http://other.test"}, 403},
		{"an empty token off loopback", Guard{Exposed: true}, "lab:1", []string{"Authorization: Bearer "}, 401},
	} {
		request, answer, reached := httptest.NewRequest(http.MethodGet, "/api/state", nil), httptest.NewRecorder(), false
		request.Host = c.host
		for _, header := range c.headers {
			name, value, _ := strings.Cut(header, ": ")
			request.Header.Set(name, value)
		}
		c.guard.Site(c.guard.Data(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { reached = true }))).ServeHTTP(answer, request)
		if answer.Code != c.want || reached != (c.want == http.StatusOK) {
			t.Errorf("%s: status %d, want %d; the route was reached: %t", c.name, answer.Code, c.want, reached)
		}
		if policy := answer.Header().Get("Content-Security-Policy"); !strings.Contains(policy, "frame-ancestors 'none'") {
			t.Errorf("%s: the policy %q allows framing", c.name, policy)
		}
	}
}
