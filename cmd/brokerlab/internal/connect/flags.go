// Package connect holds what Kafka's tools share: the flags that find a cluster, client properties, and the first contact.
package connect

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

const exampleServer = "localhost:9092"

// InputError is an error that is the user's to fix. The program exits with the status for bad input.
type InputError struct{ error }

// Invalidf formats an InputError.
func Invalidf(format string, args ...any) error { return InputError{fmt.Errorf(format, args...)} }

// Flags are a command's connection flags.
type Flags struct {
	command    *cobra.Command
	servers    string
	configFile string
	pairs      []string
}

// Register adds --bootstrap-server, --command-config and --command-property to a command. It takes the command's
// PreRunE, to answer --zookeeper.
func (f *Flags) Register(command *cobra.Command) {
	f.command = command
	flags := command.Flags()
	flags.StringVar(&f.servers, "bootstrap-server", "", "the brokers to contact first, as `HOST:PORT,...` (required)")
	flags.StringVar(&f.configFile, "command-config", "", "read client properties from `FILE`")
	flags.StringArrayVar(&f.pairs, "command-property", nil, "set a client property, as `KEY=VALUE`; may be repeated")
	flags.String("zookeeper", "", "")
	flags.Lookup("zookeeper").Hidden = true
	command.PreRunE = func(*cobra.Command, []string) error {
		if !flags.Changed("zookeeper") {
			return nil
		}
		return Invalidf("There is no ZooKeeper: Kafka 4 and brokerlab keep their metadata themselves. Name a broker instead:\n  %s", f.withoutZooKeeper())
	}
}

// Alias makes a command take other names for its flags. Each key is another name for its value.
func Alias(command *cobra.Command, names map[string]string) {
	command.Flags().SetNormalizeFunc(func(_ *pflag.FlagSet, name string) pflag.NormalizedName {
		if current, ok := names[name]; ok {
			name = current
		}
		return pflag.NormalizedName(name)
	})
}

// withoutZooKeeper is the command as typed, with a broker on ZooKeeper's host in its place.
func (f *Flags) withoutZooKeeper() string {
	server := f.servers
	if server == "" {
		server = exampleServer
		if host, _, _ := strings.Cut(f.command.Flag("zookeeper").Value.String(), ":"); plainWord.MatchString(host) {
			server = host + ":9092"
		}
	}
	words := []string{f.command.CommandPath(), "--bootstrap-server", shellWord(server)}
	f.command.Flags().SortFlags = false
	f.command.Flags().Visit(func(flag *pflag.Flag) {
		if flag.Name != "zookeeper" && flag.Name != "bootstrap-server" {
			words = append(words, flagWords(flag)...)
		}
	})
	return strings.Join(words, " ")
}

func flagWords(flag *pflag.Flag) (words []string) {
	name, values := "--"+flag.Name, []string{flag.Value.String()}
	if list, ok := flag.Value.(pflag.SliceValue); ok {
		values = list.GetSlice()
	}
	for _, value := range values {
		switch flag.NoOptDefVal {
		case "":
			words = append(words, name, shellWord(value))
		case value:
			words = append(words, name)
		default:
			words = append(words, name+"="+shellWord(value))
		}
	}
	return words
}

var plainWord = regexp.MustCompile(`^[\w@%+=:,./-]+$`)

func shellWord(text string) string {
	if plainWord.MatchString(text) {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}
