// Package faultapi serves a cluster's faults, and the waits for its recovery, as JSON.
package faultapi

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/brokerlab/brokerlab/checkers/history"

	"github.com/brokerlab/brokerlab/cluster"
	"github.com/brokerlab/brokerlab/cluster/loopback"
	"github.com/brokerlab/brokerlab/cluster/webconsole/internal/jsonhttp"
	"github.com/brokerlab/brokerlab/internal/fault"
)

// InjectTimeout bounds the verbs that wait for the cluster, such as stop and move-leader.
const InjectTimeout = time.Minute

// Routes serves the faults of c. If c is nil, each route says why there are none.
func Routes(mux *http.ServeMux, c *loopback.Cluster) {
	a := api{c}
	for pattern, handler := range map[string]http.HandlerFunc{
		"GET /api/nodes":                  jsonhttp.Handle(a.nodes),
		"GET /api/faults":                 jsonhttp.Handle(a.list),
		"POST /api/faults":                jsonhttp.Handle(a.inject),
		"DELETE /api/faults":              jsonhttp.Handle(a.heal),
		"DELETE /api/faults/{id}":         jsonhttp.Handle(a.undo),
		"GET /api/groups/{group}/offsets": jsonhttp.Handle(a.offsets),
		"POST /api/wait":                  jsonhttp.Handle(a.wait),
	} {
		if c == nil {
			handler = refuse
		}
		mux.Handle(pattern, handler)
	}
}

func refuse(w http.ResponseWriter, _ *http.Request) {
	jsonhttp.Fail(w, jsonhttp.Errorf(http.StatusNotFound, `this is "brokerlab serve", which has no faults: they need "brokerlab cluster --http"`))
}

type api struct{ cluster *loopback.Cluster }

// NodeList is the answer that names every broker and controller.
type NodeList struct {
	Nodes []cluster.ServerStatus `json:"nodes"`
}

// List is the answer that names faults: those in force, or those that were just undone.
type List struct {
	Faults []loopback.Injected `json:"faults"`
}

func (a api) nodes(*http.Request) (NodeList, error) { return NodeList{a.cluster.Nodes()}, nil }

// OffsetList is the answer that has a group's committed offsets.
type OffsetList struct {
	Offsets []history.PartitionOffset `json:"offsets"`
}

func (a api) offsets(r *http.Request) (OffsetList, error) {
	const timeout = 30 * time.Second
	ctx, cancel := context.WithTimeout(r.Context(), timeout)
	defer cancel()
	offsets, err := a.cluster.Committed(ctx, r.PathValue("group"))
	return OffsetList{offsets}, withStatus(err, timeout)
}

func (a api) list(*http.Request) (List, error) {
	return List{append([]loopback.Injected{}, a.cluster.Faults()...)}, nil
}

func (a api) inject(r *http.Request) (loopback.Injected, error) {
	f, err := jsonhttp.Read[fault.Fault](r)
	if err != nil {
		return loopback.Injected{}, err
	}
	if f.Verb == "" {
		return loopback.Injected{}, jsonhttp.Errorf(http.StatusBadRequest, `a fault needs a "verb", as in {"verb": "kill", "who": "broker-1"}`)
	}
	ctx, cancel := context.WithTimeout(r.Context(), InjectTimeout)
	defer cancel()
	injected, err := a.cluster.Inject(ctx, f)
	return injected, withStatus(err, InjectTimeout)
}

func (a api) heal(r *http.Request) (List, error) {
	undone, err := a.list(r)
	a.cluster.HealAll()
	return undone, err
}

func (a api) undo(r *http.Request) (List, error) {
	id, err := strconv.Atoi(r.PathValue("id"))
	if err != nil {
		return List{}, jsonhttp.Errorf(http.StatusBadRequest, "a fault's id is a number, not %.60q", r.PathValue("id"))
	}
	undone := slices.DeleteFunc(a.cluster.Faults(), func(f loopback.Injected) bool { return f.ID != id })
	if len(undone) == 0 {
		return List{}, jsonhttp.Errorf(http.StatusNotFound, "no fault %d is in force", id)
	}
	return List{undone}, withStatus(a.cluster.Undo(id), 0)
}

// withStatus tells a malformed request from one that the cluster cannot grant as it stands, or in the time allowed.
func withStatus(err error, allowed time.Duration) error {
	_, malformed := errors.AsType[*fault.Error](err)
	switch {
	case err == nil, errors.Is(err, loopback.ErrClosed):
		return err
	case errors.Is(err, context.DeadlineExceeded):
		text := strings.Replace(err.Error(), context.DeadlineExceeded.Error(), "gave up after "+allowed.String(), 1)
		return jsonhttp.Errorf(http.StatusGatewayTimeout, "%s", text)
	case errors.Is(err, context.Canceled):
		return loopback.ErrClosed // The server is ending, or else nobody is left to read this.
	case errors.Is(err, loopback.ErrNotInForce):
		return jsonhttp.Errorf(http.StatusNotFound, "%w", err)
	case malformed:
		return jsonhttp.Errorf(http.StatusBadRequest, "%w", err)
	}
	return jsonhttp.Errorf(http.StatusConflict, "%w", err)
}
