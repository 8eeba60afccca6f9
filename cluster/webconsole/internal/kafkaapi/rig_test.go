package kafkaapi

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/brokerlab/brokerlab/cluster/webconsole/internal/jsonhttp"
	"github.com/brokerlab/brokerlab/cluster/webconsole/internal/observe/observetest"
)

type rig struct {
	*observetest.Rig
	mux *http.ServeMux
}

func newRig(t *testing.T, brokers int, settings ...string) rig {
	t.Parallel()
	r := rig{observetest.New(t, brokers, settings...), http.NewServeMux()}
	Routes(r.mux, r.Observer, r.Cluster.Timeline())
	return r
}

// send takes a request of the form "METHOD PATH [BODY]".
func (r rig) send(request string) *httptest.ResponseRecorder {
	method, rest, _ := strings.Cut(request, " ")
	path, body, _ := strings.Cut(rest, " ")
	req := httptest.NewRequestWithContext(r.Ctx, method, path, strings.NewReader(body))
	req.Header.Set("Content-Type", "application/json")
	answer := httptest.NewRecorder()
	r.mux.ServeHTTP(answer, req)
	return answer
}

func call[T any](r rig, request string) (value T) {
	r.Helper()
	answer := r.send(request)
	if answer.Code != http.StatusOK {
		r.Fatalf("%s: status %d: %s", request, answer.Code, answer.Body)
	}
	r.Must(json.Unmarshal(answer.Body.Bytes(), &value))
	return value
}

// does checks an action's answer, and that the timeline has it.
func (r rig) does(request, text string) {
	r.Helper()
	if got := call[Done](r, request).Text; got != text {
		r.Fatalf("%s: %q, want %q", request, got, text)
	}
	for _, entry := range r.Cluster.Timeline().After(0) {
		if entry.Text == text {
			return
		}
	}
	r.Fatalf("the timeline lacks %q", text)
}

func (r rig) refuses(request string, status int, words string) {
	r.Helper()
	answer := r.send(request)
	var failure jsonhttp.Failure
	r.Must(json.Unmarshal(answer.Body.Bytes(), &failure))
	if answer.Code != status || !strings.Contains(failure.Error, words) || len(failure.Error) > 2500 {
		r.Errorf("%.200s: status %d, %.3000q; want %d, %q", request, answer.Code, failure.Error, status, words)
	}
}
