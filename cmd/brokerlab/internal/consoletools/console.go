// Package consoletools holds the commands that Kafka calls kafka-console-producer and kafka-console-consumer.
package consoletools

import (
	"context"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/brokerlab/brokerlab/cmd/brokerlab/internal/connect"
)

// metadataPause is the least time between two requests for metadata. It bounds how late a new topic or leader is seen.
const metadataPause = 100 * time.Millisecond

// UntilSignal derives a context that ends when the user asks the program to stop.
type UntilSignal func(context.Context) context.Context

// shorthand is a flag that stands for a property.
type shorthand struct{ flag, property, help string }

type shorthands []shorthand

func (all shorthands) register(flags *pflag.FlagSet) {
	for _, s := range all {
		flags.String(s.flag, "", s.help+"; sets "+s.property)
	}
}

// apply sets the properties whose flags were given.
func (all shorthands) apply(flags *pflag.FlagSet, p *connect.Properties) {
	for _, s := range all {
		if flag := flags.Lookup(s.flag); flag.Changed {
			p.Set(s.property, flag.Value.String())
		}
	}
}

// textFlags set the properties by which text becomes records, or records text.
type textFlags struct {
	// role is "reader" or "formatter".
	role, file string
	pairs      []string
}

func (f *textFlags) register(command *cobra.Command, role, examples string) {
	f.role = role
	command.Flags().StringVar(&f.file, role+"-config", "", "a file of "+role+" properties")
	command.Flags().StringArrayVar(&f.pairs, role+"-property", nil, "a "+role+" property, such as "+examples+"; may be repeated (also --property)")
}

func (f *textFlags) properties() (*connect.Properties, error) {
	return connect.Load(f.file, "--"+f.role+"-property", f.pairs)
}
