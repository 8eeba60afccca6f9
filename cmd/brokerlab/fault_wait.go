package main

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/brokerlab/brokerlab/cluster/webconsole"
)

func faultWaitCommand(flags *faultFlags) *cobra.Command {
	wait := webconsole.Wait{For: "recovery"}
	command := &cobra.Command{
		Use:   "wait [CONDITION]",
		Short: "Wait for the cluster to recover",
		Long: `Wait for a condition, and exit 1 if it does not hold in time.

  recovery             Every node serves and every replica is in sync. This is the default
  ready                Every node serves
  leader TOPIC/0       The partition has a leader that serves
  full-isr [TOPIC]     Every replica is in sync
  stable-group GROUP   The group has members, and is not rebalancing
  consumed GROUP       The group has committed past every record of its topics`,
		Example: `  brokerlab fault wait
  brokerlab fault wait leader orders/0 --timeout 1m
  brokerlab fault wait stable-group billing --members 3`,
		Args: cobra.MaximumNArgs(2),
		RunE: func(command *cobra.Command, args []string) error {
			if err := readCondition(&wait, args); err != nil {
				return badInput(err)
			}
			call := func(client *webconsole.Client, ctx context.Context) (webconsole.Waited, error) {
				return client.Wait(ctx, wait)
			}
			return askCluster(command, *flags, call, func(answer webconsole.Waited) string { return waitedText(wait, answer) })
		},
	}
	command.Flags().StringVar(&wait.Timeout, "timeout", "30s", "give up after `DURATION`, at most 5m")
	command.Flags().IntVar(&wait.Members, "members", 0, "have a stable group hold `N` members (default: any number)")
	return command
}

func readCondition(wait *webconsole.Wait, args []string) error {
	var object string
	if len(args) > 0 {
		wait.For, object = args[0], strings.Join(args[1:], "")
	}
	switch wait.For {
	case "leader":
		topic, index, _ := strings.Cut(object, "/")
		partition, err := strconv.ParseUint(index, 10, 31)
		if err != nil {
			return fmt.Errorf("a wait for leader takes TOPIC/PARTITION, such as orders/0, not %.100q", object)
		}
		wait.Topic, wait.Partition = topic, int32(partition)
	case "stable-group", "consumed":
		wait.Group = object
	default:
		wait.Topic = object
	}
	return nil
}
