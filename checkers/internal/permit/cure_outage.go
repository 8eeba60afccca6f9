package permit

import (
	"fmt"
	"strings"
	"time"

	"github.com/brokerlab/brokerlab/checkers/internal/facts"
)

// The timeouts that cures shorten to. Shorter ones would take an ordinary pause of a JVM for a failure.
const (
	shortBrokerSession  = 3 * time.Second
	shortMemberSession  = 10 * time.Second
	shortConnectTimeout = 2 * time.Second
	shortRequestTimeout = 5 * time.Second
)

// CureFencing shortens the wait for a controller to give up on a broker.
func CureFencing(run *facts.Run) Cure {
	if run.BrokerSession() <= shortBrokerSession {
		return Cure{}
	}
	return shortens("the controller would have given up on the broker sooner",
		cluster("broker.session.timeout.ms", inUnits(shortBrokerSession, time.Millisecond)),
		cluster("broker.heartbeat.interval.ms", inUnits(shortBrokerSession/6, time.Millisecond)))
}

// CureSession shortens the wait for a coordinator to give up on a member.
func CureSession(member *facts.Client) Cure {
	const effect = "the coordinator would have given up on the member sooner"
	session := inUnits(shortMemberSession, time.Millisecond)
	switch {
	case member.SessionTimeout <= shortMemberSession:
		return Cure{}
	case member.ConsumerProtocol:
		return shortens(effect, cluster("group.consumer.session.timeout.ms", session), cluster("group.consumer.min.session.timeout.ms", session))
	}
	return shortens(effect, consumer("session.timeout.ms", session))
}

// CureRequestTimeout shortens a client's wait for a broker that will never answer.
func CureRequestTimeout(scope Scope, client *facts.Client) Cure {
	var settings []Setting
	lower := func(name string, now, short time.Duration) {
		if now > short {
			settings = append(settings, Setting{Scope: scope, Name: name, Value: inUnits(short, time.Millisecond)})
		}
	}
	lower("request.timeout.ms", client.RequestTimeout, shortRequestTimeout)
	if lower("socket.connection.setup.timeout.ms", client.ConnectTimeout, shortConnectTimeout); len(settings) == 0 {
		return Cure{}
	}
	return shortens("the client would have given up on a silent broker sooner", settings...)
}

func shortens(effect string, settings ...Setting) Cure {
	var pairs []string
	for _, s := range settings {
		pairs = append(pairs, s.Name+"="+s.Value)
	}
	return Cure{fmt.Sprintf("with %s, %s", strings.Join(pairs, " and "), effect), settings}
}
