package external

import (
	"errors"
	"fmt"
	"net"
	"strconv"

	"github.com/brokerlab/brokerlab/net/security"
)

// Options is the cluster, and the user's ways to act on it.
type Options struct {
	Bootstrap []string
	// Security is how all the lab's clients connect. It is nil for plain text.
	Security *security.Client
	Commands Commands
	// LogDir keeps what the commands print, in a file for each broker.
	LogDir string
	// Notify takes lines for the user.
	Notify func(format string, args ...any)
}

// Check names what is wrong with the options. It asks no cluster.
func (o Options) Check() error {
	if len(o.Bootstrap) == 0 {
		return errors.New("target external needs --bootstrap-server HOST:PORT")
	}
	for _, addr := range o.Bootstrap {
		host, port, _ := net.SplitHostPort(addr) // A malformed address has no host.
		if number, err := strconv.ParseUint(port, 10, 16); host == "" || err != nil || number == 0 {
			return fmt.Errorf("--bootstrap-server: %.100q is not HOST:PORT", addr)
		}
	}
	return o.Commands.check()
}
