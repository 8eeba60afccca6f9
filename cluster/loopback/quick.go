package loopback

import "maps"

// QuickTimeouts is the settings under which a failover takes less than a second, and groups form at once.
// Options.ElasticTime should go with them.
func QuickTimeouts() map[string]string {
	return map[string]string{
		"broker.heartbeat.interval.ms":             "100",
		"broker.session.timeout.ms":                "600",
		"controller.quorum.election.timeout.ms":    "100",
		"controller.quorum.fetch.timeout.ms":       "200",
		"controller.quorum.request.timeout.ms":     "400",
		"controller.socket.timeout.ms":             "400",
		"replica.fetch.backoff.ms":                 "25",
		"replica.fetch.wait.max.ms":                "50",
		"replica.lag.time.max.ms":                  "2000",
		"group.initial.rebalance.delay.ms":         "0",
		"group.min.session.timeout.ms":             "100",
		"group.consumer.assignment.interval.ms":    "0",
		"group.consumer.heartbeat.interval.ms":     "100",
		"group.consumer.session.timeout.ms":        "5000",
		"group.consumer.min.heartbeat.interval.ms": "100",
		"group.consumer.min.session.timeout.ms":    "5000",
		"offsets.topic.num.partitions":             "3",
		"transaction.state.log.num.partitions":     "3",

		"transaction.abort.timed.out.transaction.cleanup.interval.ms": "200",
	}
}

// WithQuickTimeouts is QuickTimeouts with some settings laid over it.
func WithQuickTimeouts(given map[string]string) map[string]string {
	config := QuickTimeouts()
	maps.Copy(config, given)
	return config
}
