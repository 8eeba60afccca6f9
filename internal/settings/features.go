package settings

// Feature is one of Kafka's feature flags (KIP-584), with the levels that brokerlab supports. Level 0 means off.
type Feature struct {
	Name            string
	Lowest, Highest int16
}

// Features leaves out share.version, streams.version and kraft.version, as Kafka did before it had what they turn on.
var Features = []Feature{
	{"eligible.leader.replicas.version", 0, 1},
	{"group.version", 0, 1},
	{"metadata.version", 33, 33}, // 4.4-IV2
	{"transaction.version", 0, 2},
}

// IsFixed reports whether the feature has one level only. Any other is also a broker setting, which gives its first level.
func (f Feature) IsFixed() bool { return f.Lowest == f.Highest }
