package event

import "fmt"

// NodeReady says that a broker serves clients, or that a node that is only a controller listens.
type NodeReady struct {
	Node int32  `json:"node"`
	Addr string `json:"addr"`
}

func (NodeReady) Kind() string     { return "node-ready" }
func (e NodeReady) String() string { return fmt.Sprintf("node %d serves on %s", e.Node, e.Addr) }

// NodeExited says that a node ended by itself: at the end of a graceful stop, or with an error.
type NodeExited struct {
	Error string `json:"error,omitempty"`
}

func (NodeExited) Kind() string { return "node-exited" }
func (e NodeExited) String() string {
	if e.Error == "" {
		return "stopped"
	}
	return "halted: " + e.Error
}

// InvariantBroken says that a broker broke a rule of its own, or panicked.
type InvariantBroken struct {
	Rule string `json:"rule"`
}

func (InvariantBroken) Kind() string     { return "invariant-broken" }
func (e InvariantBroken) String() string { return "invariant broken: " + e.Rule }

// StepsExhausted says that the simulator ended a run which had taken all the steps that its scenario gives it.
type StepsExhausted struct {
	Steps int `json:"steps"`
}

func (StepsExhausted) Kind() string { return "steps-exhausted" }
func (e StepsExhausted) String() string {
	return fmt.Sprintf("the run was cut off after %d steps of the simulator", e.Steps)
}

// Warning is trouble that a node survived and that its operator should hear of.
type Warning struct {
	Text string `json:"text"`
}

func (Warning) Kind() string     { return "warning" }
func (e Warning) String() string { return e.Text }

// Printed is a line that a user's service wrote.
type Printed struct {
	Text   string `json:"text"`
	Stderr bool   `json:"stderr,omitempty"`
}

func (Printed) Kind() string     { return "printed" }
func (e Printed) String() string { return "printed: " + e.Text }

// The causes of a Crashed.
const (
	Panic       = "panic"
	Deadlock    = "deadlock"
	EndlessLoop = "endless-loop"
	OutOfMemory = "out-of-memory"
)

// Crashed is a failure of a guest that is no exit of its own choosing.
type Crashed struct {
	Cause   string `json:"cause"`
	Message string `json:"message"`
	// Stack is as Go prints it, or else the names of functions, innermost first.
	Stack string `json:"stack,omitempty"`
}

func (Crashed) Kind() string     { return "crashed" }
func (e Crashed) String() string { return "crashed: " + e.Message }

// Unreachable says that a guest tried a name or an address that is not a broker's, and failed.
type Unreachable struct {
	Target string `json:"target"`
}

func (Unreachable) Kind() string { return "unreachable" }
func (e Unreachable) String() string {
	return "tried to reach " + e.Target + ", and a guest can reach only the brokers"
}
