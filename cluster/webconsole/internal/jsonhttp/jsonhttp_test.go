package jsonhttp

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

func TestBadRequestsAreRefusedInJSONWithTheirCause(t *testing.T) {
	type body struct {
		Count int `json:"count"`
	}
	mux := http.NewServeMux()
	mux.Handle("POST /echo", Handle(Read[body]))
	const asJSON = "application/json"
	for _, c := range []struct {
		route, kind, body string
		status            int
		want              string
	}{
		{"POST /echo", asJSON + "; charset=utf-8", `{"count": 2}`, 200, `{"count":2}`},
		{"POST /echo", "", "", 200, `{"count":0}`},
		{"POST /echo", "", `{}`, 415, "send application/json"},
		{"POST /echo", "text/plain", `{}`, 415, "send application/json"},
		{"POST /echo", "application/x-www-form-urlencoded", "", 415, "send application/json"},
		{"POST /echo", asJSON, `{"cuont": 2}`, 400, "cuont"},
		{"POST /echo", asJSON, `{"count": "2"}`, 400, `{"error":"\"count\" must be a whole number, not a string"}`},
		{"POST /echo", asJSON, `[]`, 400, "must be an object"},
		{"POST /echo", asJSON, `{"count": `, 400, "bad JSON"},
		{"POST /echo", asJSON, `{} {}`, 400, "more than one"},
		{"POST /echo", asJSON, strings.Repeat(" ", MaxBody) + "{}", 413, "larger than"},
		{"GET /echo", "", "", 405, "takes POST"},
		{"GET /other", "", "", 404, "no route"},
	} {
		method, path, _ := strings.Cut(c.route, " ")
		request, answer := httptest.NewRequest(method, path, strings.NewReader(c.body)), httptest.NewRecorder()
		request.Header.Set("Content-Type", c.kind)
		Only(mux).ServeHTTP(answer, request)
		if answer.Code != c.status || !strings.Contains(answer.Body.String(), c.want) || !json.Valid(answer.Body.Bytes()) {
			t.Errorf("%s %.30q: %d %s, want %d and %q", c.route, c.body, answer.Code, answer.Body, c.status, c.want)
		}
	}
}
