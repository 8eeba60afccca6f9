package interop

import (
	"testing"

	"github.com/brokerlab/brokerlab/interop/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }
