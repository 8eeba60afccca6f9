package connect

import (
	"fmt"

	"github.com/twmb/franz-go/pkg/kerr"
)

// RefusedError says that the cluster was reached and would not do what was asked. The program exits 1, as Kafka's tools do.
type RefusedError struct{ error }

// Refusedf formats a RefusedError.
func Refusedf(format string, args ...any) error { return RefusedError{fmt.Errorf(format, args...)} }

// Refusal is the error in a response, in the broker's own words if it has any. It is nil if code is 0.
func Refusal(code int16, message *string) error {
	switch {
	case code == 0:
		return nil
	case message != nil && *message != "":
		return Refusedf("%s", *message)
	default:
		return RefusedError{kerr.ErrorForCode(code)}
	}
}
