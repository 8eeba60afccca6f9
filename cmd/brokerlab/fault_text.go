package main

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/brokerlab/brokerlab/cluster/loopback"
	"github.com/brokerlab/brokerlab/cluster/webconsole"
	"github.com/brokerlab/brokerlab/internal/fault"
)

// verbTable shows each verb with its flags.
func verbTable() string {
	text := "Verbs:"
	for _, verb := range fault.Verbs() {
		text += fmt.Sprintf("\n  %s %s", verb.Name, verb.Object)
		for _, key := range verb.Takes {
			if slices.Contains(verb.Needs, key) {
				text += " --" + key
			} else {
				text += " [--" + key + "]"
			}
		}
	}
	return text
}

func faultLine(fault loopback.Injected) string {
	line := fmt.Sprintf("fault %d: %s", fault.ID, fault.Text)
	switch {
	case fault.Connections != nil:
		line += fmt.Sprintf(" (connections met: %d)", *fault.Connections)
	case fault.Requests != nil:
		line += fmt.Sprintf(" (requests met: %d)", *fault.Requests)
	}
	return line
}

func injectedText(fault loopback.Injected) string {
	if fault.Until != nil {
		return fmt.Sprintf("%s, until %s\n", faultLine(fault), fault.Until.Local().Format(time.TimeOnly))
	}
	return faultLine(fault) + "\n"
}

func inForceText(list webconsole.FaultList) (text string) {
	for _, fault := range list.Faults {
		if text += injectedText(fault); fault.Warning != "" {
			text += "  warning: " + fault.Warning + "\n"
		}
	}
	return cmp.Or(text, "no fault is in force\n")
}

func undoneText(list webconsole.FaultList) (text string) {
	for _, fault := range list.Faults {
		text += "undid " + faultLine(fault) + "\n"
	}
	return cmp.Or(text, "no fault was in force\n")
}

func nodesText(list webconsole.NodeList) string {
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 3, ' ', 0)
	fmt.Fprintln(table, "NODE\tADDRESS\tSTATE\tQUORUM\tFAULTS")
	for _, node := range list.Nodes {
		role := "-"
		switch {
		case node.ActiveController:
			role = "active"
		case node.Voter:
			role = "voter"
		}
		faults := strings.Trim(fmt.Sprint(node.Faults), "[]")
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\n", node.Name, cmp.Or(node.Addr, "-"), node.State, role, cmp.Or(faults, "-"))
	}
	_ = table.Flush() // A builder takes everything.
	return text.String()
}

func waitedText(wait webconsole.Wait, answer webconsole.Waited) string {
	outcome := wait.For
	switch {
	case answer.Leader != nil:
		outcome = fmt.Sprintf("broker-%d leads %s/%d", *answer.Leader, wait.Topic, wait.Partition)
	case answer.Group != nil:
		outcome = fmt.Sprintf("%s is stable (members: %d)", wait.Group, len(answer.Group.Members))
	}
	return fmt.Sprintf("%s after %s\n", outcome, answer.Waited)
}
