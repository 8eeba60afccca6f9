// Goecho sends each line of its input to a topic, and prints what its group reads there. It logs in with SCRAM-SHA-512 over
// TLS, as its environment says. Arguments: BROKERS TOPIC franz-go|sarama|kafka-go.
package main

import (
	"bufio"
	"context"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"log"
	"os"
	"strings"
	"time"

	"github.com/IBM/sarama"
	kafkago "github.com/segmentio/kafka-go"
	kafkagoscram "github.com/segmentio/kafka-go/sasl/scram"
	"github.com/twmb/franz-go/pkg/kgo"
	franzscram "github.com/twmb/franz-go/pkg/sasl/scram"
	"github.com/xdg-go/scram"
)

type settings struct {
	brokers               []string
	topic, user, password string
	tls                   *tls.Config
}

// A client starts to read, and returns how to send.
var clients = map[string]func(settings) func(value []byte) error{"franz-go": franzGo, "sarama": saramaClient, "kafka-go": kafkaGo}

// retries outlast an election.
const retries, retryPause = 300, 200 * time.Millisecond

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

func main() {
	trusted := x509.NewCertPool()
	trusted.AppendCertsFromPEM(must(os.ReadFile(os.Getenv("KAFKA_SSL_CA_LOCATION"))))
	send := clients[os.Args[3]](settings{
		strings.Split(os.Args[1], ","), os.Args[2], os.Getenv("KAFKA_SASL_USERNAME"), os.Getenv("KAFKA_SASL_PASSWORD"), &tls.Config{RootCAs: trusted},
	})
	for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
		must(0, send([]byte(lines.Text())))
	}
}

func franzGo(s settings) func([]byte) error {
	client := must(kgo.NewClient(kgo.SeedBrokers(s.brokers...), kgo.DialTLSConfig(s.tls), kgo.ConsumerGroup(s.topic), kgo.ConsumeTopics(s.topic),
		kgo.SASL(franzscram.Auth{User: s.user, Pass: s.password}.AsSha512Mechanism()), kgo.MetadataMinAge(retryPause)))
	go func() {
		for {
			client.PollFetches(context.Background()).EachRecord(func(r *kgo.Record) { fmt.Println(string(r.Value)) })
		}
	}()
	return func(value []byte) error {
		return client.ProduceSync(context.Background(), &kgo.Record{Topic: s.topic, Value: value}).FirstErr()
	}
}

func kafkaGo(s settings) func([]byte) error {
	login := must(kafkagoscram.Mechanism(kafkagoscram.SHA512, s.user, s.password))
	reader := kafkago.NewReader(kafkago.ReaderConfig{
		Brokers: s.brokers, Topic: s.topic, GroupID: s.topic, MaxWait: retryPause, Dialer: &kafkago.Dialer{TLS: s.tls, SASLMechanism: login},
	})
	go func() {
		for {
			if record, err := reader.FetchMessage(context.Background()); err == nil {
				fmt.Println(string(record.Value))
			}
		}
	}()
	writer := &kafkago.Writer{
		Addr: kafkago.TCP(s.brokers...), Topic: s.topic, RequiredAcks: kafkago.RequireAll, BatchSize: 1, MaxAttempts: retries,
		Transport: &kafkago.Transport{TLS: s.tls, SASL: login, MetadataTTL: time.Second},
	}
	return func(value []byte) error {
		return writer.WriteMessages(context.Background(), kafkago.Message{Value: value})
	}
}

func saramaClient(s settings) func([]byte) error {
	c := sarama.NewConfig()
	c.Net.TLS.Enable, c.Net.TLS.Config = true, s.tls
	c.Net.SASL.Enable, c.Net.SASL.Mechanism, c.Net.SASL.User, c.Net.SASL.Password = true, sarama.SASLTypeSCRAMSHA512, s.user, s.password
	c.Net.SASL.SCRAMClientGeneratorFunc = func() sarama.SCRAMClient { return &saramaLogin{} }
	c.Producer.RequiredAcks, c.Producer.Return.Successes = sarama.WaitForAll, true
	c.Producer.Retry.Max, c.Producer.Retry.Backoff, c.Consumer.Offsets.Initial = retries, retryPause, sarama.OffsetOldest
	group, producer := must(sarama.NewConsumerGroup(s.brokers, s.topic, c)), must(sarama.NewSyncProducer(s.brokers, c))
	go func() {
		for {
			log.Print(group.Consume(context.Background(), []string{s.topic}, saramaPrinter{}))
		}
	}()
	return func(value []byte) error {
		_, _, err := producer.SendMessage(&sarama.ProducerMessage{Topic: s.topic, Value: sarama.ByteEncoder(value)})
		return err
	}
}

type saramaLogin struct{ *scram.ClientConversation }

func (l *saramaLogin) Begin(user, password, identity string) error {
	l.ClientConversation = must(scram.SHA512.NewClient(user, password, identity)).NewConversation()
	return nil
}

type saramaPrinter struct{}

func (saramaPrinter) Setup(sarama.ConsumerGroupSession) error   { return nil }
func (saramaPrinter) Cleanup(sarama.ConsumerGroupSession) error { return nil }

func (saramaPrinter) ConsumeClaim(_ sarama.ConsumerGroupSession, claim sarama.ConsumerGroupClaim) error {
	for record := range claim.Messages() {
		fmt.Println(string(record.Value))
	}
	return nil
}
