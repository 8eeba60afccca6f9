// Package jsonhttp reads the JSON bodies of the HTTP API and writes its answers, so that every
// route refuses bad input in the same words and reports an error in the same shape.
package jsonhttp

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"mime"
	"net/http"

	"github.com/brokerlab/brokerlab/internal/jsonerr"
)

// MaxBody is the size of the largest request body, in bytes.
const MaxBody = 1 << 20

// Failure is the body of every answer whose status is not 200.
type Failure struct {
	Error string `json:"error"`
}

type statusError struct {
	status int
	error
}

func (e *statusError) Unwrap() error { return e.error }

// Errorf returns an error that is answered with status.
func Errorf(status int, format string, args ...any) error {
	return &statusError{status, fmt.Errorf(format, args...)}
}

// Handle answers with what fn returns: the value, or the error as Fail writes it.
func Handle[T any](fn func(*http.Request) (T, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		answer, err := fn(r)
		if err != nil {
			Fail(w, err)
			return
		}
		write(w, http.StatusOK, answer)
	}
}

// Fail answers with err. The status is the one given to Errorf; for any other error it is 504 if a
// deadline passed, and else 503.
func Fail(w http.ResponseWriter, err error) {
	status := http.StatusServiceUnavailable
	if known, ok := errors.AsType[*statusError](err); ok {
		status = known.status
	} else if errors.Is(err, context.DeadlineExceeded) {
		status = http.StatusGatewayTimeout
	}
	write(w, status, Failure{Error: err.Error()})
}

func write[T any](w http.ResponseWriter, status int, answer T) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(answer) // it fails only if the caller has left
}

// Read decodes the request's body, which is one JSON object with no key that T lacks. An empty body
// counts as {}. The body must be declared as JSON, which no form of another site can do.
func Read[T any](r *http.Request) (T, error) {
	var value T
	declared := r.Header.Get("Content-Type")
	if kind, _, _ := mime.ParseMediaType(declared); kind != "application/json" && (declared != "" || r.ContentLength != 0) {
		return value, Errorf(http.StatusUnsupportedMediaType, "the body's Content-Type is %.100q: send application/json", declared)
	}
	if r.ContentLength == 0 {
		return value, nil
	}
	var body bytes.Buffer
	decoder := json.NewDecoder(io.TeeReader(http.MaxBytesReader(nil, r.Body, MaxBody), &body))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&value); err != nil {
		return value, badBody(body.Bytes(), err)
	}
	switch _, err := decoder.Token(); {
	case errors.Is(err, io.EOF):
		return value, nil
	case err != nil:
		return value, badBody(body.Bytes(), err)
	}
	return value, Errorf(http.StatusBadRequest, "the body holds more than one JSON value")
}

func badBody(body []byte, err error) error {
	if _, ok := errors.AsType[*http.MaxBytesError](err); ok {
		return Errorf(http.StatusRequestEntityTooLarge, "the body is larger than %d bytes", MaxBody)
	}
	problem, _ := jsonerr.Explain(body, err)
	if bytes.HasPrefix(body, []byte("{")) && json.Valid(body) {
		// Only a value is wrong, which a person may have typed into a form without seeing any JSON.
		return Errorf(http.StatusBadRequest, "%.200s", problem)
	}
	return Errorf(http.StatusBadRequest, "bad JSON in the body: %.200s", problem)
}
