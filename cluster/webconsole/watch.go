package webconsole

import (
	"net/http"

	"github.com/brokerlab/brokerlab/cluster/webconsole/internal/kafkaapi"
	"github.com/brokerlab/brokerlab/cluster/webconsole/internal/metrics"
	"github.com/brokerlab/brokerlab/cluster/webconsole/internal/observe"
)

// watch adds the routes that any Kafka cluster can answer. Release ends their work.
func watch(mux *http.ServeMux, from source) (release func()) {
	options := observe.Options{Bootstrap: from.addrs, Security: from.client}
	if from.cluster != nil {
		options.Dial, options.Informant = from.cluster.Dial, from.cluster.Informant
	}
	observer := observe.Start(options)
	kafkaapi.Routes(mux, observer, from.timeline)
	metrics.Routes(mux, observer, from.timeline)
	return observer.Close
}
