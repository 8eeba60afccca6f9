package main

import (
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"github.com/twmb/franz-go/pkg/kadm"

	"github.com/brokerlab/brokerlab/cmd/brokerlab/internal/connect"
	"github.com/brokerlab/brokerlab/cmd/brokerlab/internal/groups"
)

var resetTargets = []string{"to-earliest", "to-latest", "to-current", "to-offset", "shift-by", "to-datetime", "by-duration", "from-file"}

type resetFlags struct {
	offset, shift           int64
	datetime, duration      string
	dryRun, execute, export bool
}

func (f *resetFlags) register(flags *pflag.FlagSet) {
	flags.Bool("all-topics", false, "reset every partition in which the group has an offset")
	flags.Bool("to-earliest", false, "reset to the start of the log")
	flags.Bool("to-latest", false, "reset to the end of the log")
	flags.Bool("to-current", false, "reset to the committed offset")
	flags.Int64Var(&f.offset, "to-offset", 0, "reset to `OFFSET`")
	flags.Int64Var(&f.shift, "shift-by", 0, "move the committed offset by `N`, which may be negative")
	flags.StringVar(&f.datetime, "to-datetime", "", "reset to a time, as `YYYY-MM-DDThh:mm:ss.sss`, in UTC unless a zone follows")
	flags.StringVar(&f.duration, "by-duration", "", "reset to this long ago, as `PnDTnHnMnS`")
	flags.String("from-file", "", "reset to the offsets in a CSV `FILE`, such as --export writes")
	flags.BoolVar(&f.dryRun, "dry-run", false, "only show the new offsets (the default)")
	flags.BoolVar(&f.execute, "execute", false, "commit the new offsets")
	flags.BoolVar(&f.export, "export", false, "print the new offsets as CSV")
}

func (f *resetFlags) parse(command *cobra.Command, topics kadm.TopicsSet, manyGroups bool) (groups.Reset, error) {
	reset := groups.Reset{Topics: topics, Execute: f.execute, Export: f.export, ExportGroup: manyGroups}
	if f.dryRun && f.execute {
		return reset, connect.Invalidf("--reset-offsets only accepts one of --execute and --dry-run")
	}
	target, err := soleFlag(command, "--reset-offsets", resetTargets...)
	if err != nil {
		return reset, err
	}
	if target != "from-file" {
		if _, err := soleFlag(command, "--reset-offsets", "topic", "all-topics"); err != nil {
			return reset, err
		}
	}
	if err = f.aim(command, target, &reset); err == nil && !f.dryRun && !f.execute {
		command.PrintErrln("WARN: No action will be performed as the --execute option is missing. Add --dry-run to silence this warning.")
	}
	return reset, err
}

func (f *resetFlags) aim(command *cobra.Command, target string, reset *groups.Reset) (err error) {
	switch target {
	case "to-earliest":
		reset.Target = groups.ToEarliest
	case "to-latest":
		reset.Target = groups.ToLatest
	case "to-current":
		reset.Target = groups.ToCurrent
	case "to-offset":
		reset.Target = groups.ToOffset(f.offset)
	case "shift-by":
		reset.Target = groups.ShiftBy(f.shift)
	case "to-datetime":
		reset.Target = groups.ToTime
		reset.Time, err = groups.ParseDatetime(f.datetime)
	case "by-duration":
		var ago time.Duration
		ago, err = groups.ParseDuration(f.duration)
		reset.Target, reset.Time = groups.ToTime, time.Now().Add(-ago)
	case "from-file":
		if reset.File, err = parsePlanFile(command, target, groups.ParseResetFile); err == nil && reset.ExportGroup && reset.File[""] != nil {
			err = connect.Invalidf("for several groups, each line of --from-file must be GROUP,TOPIC,PARTITION,OFFSET")
		}
	}
	return err
}
