// Ledger appends each order to a file before it commits it. Unless its second argument is sync, a power loss can take
// lines whose orders have been committed.
package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"strings"

	"github.com/segmentio/kafka-go"
)

func main() {
	file, err := os.OpenFile(os.Args[1], os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600)
	must(err)
	reader := kafka.NewReader(kafka.ReaderConfig{Brokers: strings.Split(os.Getenv("KAFKA_BOOTSTRAP_SERVERS"), ","), Topic: "orders", GroupID: "ledger"})
	for {
		order, err := reader.FetchMessage(context.Background())
		must(err)
		_, err = fmt.Fprintf(file, "\n%s\n", order.Value) // The first newline ends a line that a power loss has torn.
		if must(err); os.Args[2] == "sync" {
			must(file.Sync())
		}
		must(reader.CommitMessages(context.Background(), order))
	}
}

func must(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
