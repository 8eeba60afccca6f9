// Gogroup is a group member that uses one of the Go clients. Arguments: BROKERS GROUP TOPIC CLIENT.
package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"time"
)

const (
	heartbeatInterval = 500 * time.Millisecond
	commitInterval    = 200 * time.Millisecond
	fetchWait         = 500 * time.Millisecond
)

type subscription struct {
	brokers      []string
	group, topic string
}

// clients consume until the context ends, and then leave the group.
var clients = map[string]func(context.Context, subscription) error{
	"franz-go-classic":  franzGoClassic,
	"franz-go-consumer": franzGoConsumer,
	"sarama":            saramaMember,
	"kafka-go":          kafkaGoMember,
}

func main() {
	if len(os.Args) != 5 || clients[os.Args[4]] == nil {
		log.Fatal("usage: gogroup BROKERS GROUP TOPIC franz-go-classic|franz-go-consumer|sarama|kafka-go")
	}
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM)
	err := clients[os.Args[4]](ctx, subscription{strings.Split(os.Args[1], ","), os.Args[2], os.Args[3]})
	stop()
	if err != nil {
		log.Fatal(err)
	}
}

func printRecord(partition int32, offset int64, value []byte) {
	fmt.Printf("record %d %d %s\n", partition, offset, value)
}
