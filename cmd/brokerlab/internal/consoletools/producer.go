package consoletools

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/brokerlab/brokerlab/cmd/brokerlab/internal/connect"
)

const roundRobinClass = "org.apache.kafka.clients.producer.RoundRobinPartitioner"

var (
	codecs = map[string]kgo.CompressionCodec{
		"none": kgo.NoCompression(), "gzip": kgo.GzipCompression(), "snappy": kgo.SnappyCompression(),
		"lz4": kgo.Lz4Compression(), "zstd": kgo.ZstdCompression(),
	}
	producerShorthands = shorthands{
		{"request-required-acks", "acks", "0, 1, or by default all"},
		{"compression-codec", "compression.type", "none, gzip, snappy, lz4 or zstd; gzip if given alone"},
		{"timeout", "linger.ms", "how long a record waits for others (default 1000)"},
		{"batch-size", "batch.size", "the bytes to gather before sending (default 16384)"},
		{"max-partition-memory-bytes", "batch.size", "the same as --batch-size"},
		{"max-memory-bytes", "buffer.memory", "the most bytes waiting to be sent (default 33554432)"},
		{"max-block-ms", "max.block.ms", "how long to wait for the topic to exist (default 60000)"},
		{"message-send-max-retries", "retries", "how often to retry (default: until delivery.timeout.ms)"},
		{"retry-backoff-ms", "retry.backoff.ms", "the pause before a retry"},
		{"request-timeout-ms", "request.timeout.ms", "how long a leader waits for its followers (default 1500)"},
		{"metadata-expiry-ms", "metadata.max.age.ms", "how often to refresh metadata (default 300000)"},
		{"socket-buffer-size", "send.buffer.bytes", "has no effect"},
	}
)

type producerFlags struct {
	connection       connect.Flags
	reader           textFlags
	topic, class     string
	sync, roundRobin bool
}

// ProducerCommand returns the console-producer command.
func ProducerCommand(untilSignal UntilSignal) *cobra.Command {
	f := &producerFlags{}
	command := &cobra.Command{
		Use:     "console-producer",
		Short:   "Send each line of standard input to a topic",
		Example: "  echo hello | brokerlab console-producer --bootstrap-server localhost:9092 --topic orders",
		Args:    takeCodec,
		RunE: func(command *cobra.Command, _ []string) error {
			s, err := f.connect(command)
			if err != nil {
				return err
			}
			defer s.client.Close()
			return s.run(command.Context(), untilSignal(command.Context()).Done(), command.InOrStdin())
		},
	}
	connect.Alias(command, map[string]string{
		"broker-list": "bootstrap-server", "producer.config": "command-config",
		"producer-property": "command-property", "property": "reader-property",
	})
	f.connection.Register(command)
	f.reader.register(command, "reader", "parse.key=true or key.separator=:")
	flags := command.Flags()
	producerShorthands.register(flags)
	flags.Lookup("compression-codec").NoOptDefVal = "gzip"
	flags.StringVar(&f.topic, "topic", "", "the topic (required)")
	flags.StringVar(&f.class, "line-reader", "LineMessageReader", "the reader's class; there is no other")
	flags.BoolVar(&f.sync, "sync", false, "wait for each record's acknowledgement, and stop at the first that fails")
	flags.BoolVar(&f.roundRobin, "round-robin", false, "send to each partition in turn, whatever the key")
	return command
}

// takeCodec accepts "--compression-codec lz4", which pflag reads as a flag with no value and then an argument.
func takeCodec(command *cobra.Command, args []string) error {
	if len(args) == 1 && command.Flags().Changed("compression-codec") {
		return command.Flags().Set("compression-codec", args[0])
	}
	return cobra.NoArgs(command, args)
}

func (f *producerFlags) connect(command *cobra.Command) (*sender, error) {
	if f.topic == "" {
		return nil, connect.Invalidf("console-producer needs --topic")
	}
	if simpleName(f.class) != "LineMessageReader" {
		return nil, connect.Invalidf("--line-reader %.100s is not supported: Java classes cannot be loaded", f.class)
	}
	text, err := f.reader.properties()
	if err != nil {
		return nil, err
	}
	s := &sender{command: command, topic: f.topic, sync: f.sync, parser: newLineParser(text)}
	if err := f.connection.Settle("reader", text); err != nil {
		return nil, err
	}
	p, err := f.connection.Properties()
	if err != nil {
		return nil, err
	}
	producerShorthands.apply(command.Flags(), p)
	if f.roundRobin {
		p.Set("partitioner.class", roundRobinClass)
	}
	s.batchBytes, s.maxBytes, s.topicPatience = p.Int("batch.size", 16384), p.Int("max.request.size", 1<<20), p.Millis("max.block.ms", 60000)
	s.client, err = f.connection.Dial(command.Context(), p, slices.Concat(batchOptions(p, s), deliveryOptions(p))...)
	return s, err
}

func batchOptions(p *connect.Properties, s *sender) []kgo.Opt {
	return []kgo.Opt{
		kgo.ClientID(p.Text("client.id", "console-producer")),
		kgo.DefaultProduceTopic(s.topic),
		kgo.MetadataMinAge(metadataPause),
		kgo.ProducerLinger(p.Millis("linger.ms", 1000)),
		kgo.ProducerBatchMaxBytes(int32(s.maxBytes)),
		kgo.MaxBufferedBytes(p.Int("buffer.memory", 32<<20)),
		kgo.ProducerBatchCompression(connect.Choose(p, "compression.type", "none", codecs)),
		kgo.RecordPartitioner(connect.Choose(p, "partitioner.class", "", map[string]kgo.Partitioner{
			"":              kgo.UniformBytesPartitioner(max(s.batchBytes, 1), false, !p.Bool("partitioner.ignore.keys", false), nil),
			roundRobinClass: kgo.RoundRobinPartitioner(),
		})),
	}
}

func deliveryOptions(p *connect.Properties) []kgo.Opt {
	if p.Has("transactional.id") {
		p.Refusef("transactional.id is not supported: console-producer makes no transactions")
	}
	all := kgo.AllISRAcks()
	acks := connect.Choose(p, "acks", "all", map[string]kgo.Acks{"all": all, "-1": all, "1": kgo.LeaderAck(), "0": kgo.NoAck()})
	options := []kgo.Opt{
		kgo.RequiredAcks(acks),
		kgo.ProduceRequestTimeout(p.Millis("request.timeout.ms", 1500)),
		kgo.RecordDeliveryTimeout(p.Millis("delivery.timeout.ms", 120000)),
		kgo.AllowIdempotentProduceCancellation(),
	}
	if p.Has("retries") {
		options = append(options, kgo.RecordRetries(p.Int("retries", 0)))
	}
	possible := acks == all && p.Int("retries", 1) > 0
	if !p.Bool("enable.idempotence", possible) {
		inFlight := p.Int("max.in.flight.requests.per.connection", 5)
		return append(options, kgo.DisableIdempotentWrite(), kgo.MaxProduceRequestsInflightPerBroker(inFlight))
	}
	if !possible {
		p.Refusef("enable.idempotence=true needs acks=all, and retries above 0")
	}
	return options
}

// simpleName is a Java class's name without its package, which Kafka has changed between releases.
func simpleName(class string) string { return class[strings.LastIndexAny(class, ".$")+1:] }
