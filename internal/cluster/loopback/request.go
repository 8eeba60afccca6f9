package loopback

// String says the request in plain words, with its selectors unresolved.
func (r Request) String() string { return r.fault().String() }

// IsErrand reports whether the verb goes through Kafka's protocol, so that Inject waits for the cluster's answers.
func (r Request) IsErrand() bool { return isErrand(r.Verb) }
