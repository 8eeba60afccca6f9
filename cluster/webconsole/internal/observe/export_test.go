package observe

import "testing"

// PollerFor returns a function that polls with no rest.
func PollerFor(t testing.TB, options Options) func() *State {
	p := newPoller(t.Context(), options, &meter{})
	t.Cleanup(p.lines.close)
	return p.poll
}
