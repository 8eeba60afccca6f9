package interop

import (
	"os/exec"
	"testing"

	"github.com/brokerlab/brokerlab/cluster/servetest"
	"github.com/brokerlab/brokerlab/interop/harness"
)

// memberProgram joins a group, prints "record PARTITION OFFSET VALUE" for each record, and leaves on SIGTERM.
type memberProgram func(brokers, group, topic string) *exec.Cmd

func script(program servetest.Program, last ...string) memberProgram {
	return func(brokers, group, topic string) *exec.Cmd {
		return program(append([]string{brokers, group, topic}, last...)...)
	}
}

// Without -E, kcat ends at an error that librdkafka would recover from.
func kcatMember(brokers, group, topic string) *exec.Cmd {
	return exec.Command("kcat", "-b", brokers, "-G", group, "-E", "-u", "-q", "-f", "record %p %o %s\n",
		"-X", "auto.offset.reset=earliest", "-X", "auto.commit.interval.ms=200", "-X", "heartbeat.interval.ms=500", topic)
}

func TestGroupOfTwoSurvivesItsCoordinatorDyingAndAMemberLeaving(t *testing.T) {
	java := harness.Java("consumers/Member.java")
	confluent := harness.Python("consumers/confluent_member.py")
	gogroup := harness.Go(t, "./consumers/gogroup")
	for _, client := range []struct {
		name, protocol string
		program        memberProgram
	}{
		{"java", "classic", script(java, "classic")},
		{"java", "consumer", script(java, "consumer")},
		{"kcat", "classic", kcatMember},
		{"confluent-kafka", "classic", script(confluent, "classic")},
		{"confluent-kafka", "consumer", script(confluent, "consumer")},
		{"franz-go", "classic", script(gogroup, "franz-go-classic")},
		{"franz-go", "consumer", script(gogroup, "franz-go-consumer")},
		{"sarama", "classic", script(gogroup, "sarama")},
		{"kafka-go", "classic", script(gogroup, "kafka-go")},
		{"kafkajs", "classic", script(harness.Node("consumers/kafkajs_member.js"))},
		{"kafka-python", "classic", script(harness.Python("consumers/kafka_python_member.py"))},
	} {
		t.Run(client.name+"/"+client.protocol, func(t *testing.T) {
			t.Parallel()
			g := startGroup(t)
			stayer := g.join(client.program)
			// kafka-python can stop sending heartbeats for good when a rebalance begins before its first one is over.
			if client.name == "kafka-python" {
				g.awaitSharedBy(stayer)
			}
			leaver := g.join(client.program)
			g.awaitSharedBy(stayer, leaver)
			g.awaitCommits()
			g.expectProtocol(client.protocol)

			g.killCoordinator()
			g.awaitSharedBy(stayer, leaver)
			g.awaitCommits()

			// kcat commits, and does not print, a record that it polls after the signal to stop. It does so against
			// Apache Kafka too, so it alone leaves with no record in flight.
			if g.produceRound(); client.name == "kcat" {
				g.awaitIdle()
			}
			g.leave(leaver)
			g.awaitSharedBy(stayer)
			g.awaitCommits()

			g.expectNothingSkipped()
		})
	}
}

func TestAJavaGroupChangesProtocolOneMemberAtATime(t *testing.T) {
	t.Parallel()
	g, java := startGroup(t), harness.Java("consumers/Member.java")
	members := []*member{g.join(script(java, "classic")), g.join(script(java, "classic"))}
	g.awaitSharedBy(members...)
	for _, protocol := range []string{"consumer", "classic"} {
		for i := range members {
			g.produceRound()
			g.leave(members[i])
			members[i] = g.join(script(java, protocol))
			g.awaitSharedBy(members...)
			g.awaitCommits()
		}
		g.expectProtocol(protocol)
	}
	g.expectNothingSkipped()
}
