package jsonhttp

import (
	"net/http"
	"strings"
)

// Only serves mux, and refuses in JSON the requests that none of its routes takes.
func Only(mux *http.ServeMux) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if _, pattern := mux.Handler(r); pattern != "" {
			mux.ServeHTTP(w, r)
			return
		}
		allowed := methodsOf(mux, r)
		if allowed == "" {
			Fail(w, Errorf(http.StatusNotFound, "there is no route %.200q", r.URL.Path))
			return
		}
		w.Header().Set("Allow", allowed)
		Fail(w, Errorf(http.StatusMethodNotAllowed, "%.200q takes %s, not %.20s", r.URL.Path, allowed, r.Method))
	})
}

// methodsOf lists the methods under which mux has a route for the request's path.
func methodsOf(mux *http.ServeMux, r *http.Request) string {
	var methods []string
	other := r.Clone(r.Context())
	for _, other.Method = range []string{http.MethodGet, http.MethodPost, http.MethodDelete} {
		if _, pattern := mux.Handler(other); pattern != "" {
			methods = append(methods, other.Method)
		}
	}
	return strings.Join(methods, ", ")
}
