package load

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
)

const (
	// retryPause is short beside the fastest start of a node, and long enough to leave a slow one its cores.
	retryPause = time.Millisecond
	// mostAnswerBytes bounds the answers that are read whole, none of which carries records.
	mostAnswerBytes = 1 << 20
)

// Conn is a plain socket to the leader of one partition, for one goroutine at a time. After an error it is good only
// for closing.
type Conn struct {
	socket    net.Conn
	topic     string
	partition int32
	unwatch   func() bool
	out, in   []byte
}

// Dial connects to the broker at addr, and waits up to a minute for it to listen and to lead the partition. The
// connection closes when ctx ends.
func Dial(ctx context.Context, addr, topic string, partition int) (*Conn, error) {
	var c *Conn
	err := retry(ctx, func() (err error) {
		if c, err = connect(ctx, addr, topic, partition); err != nil {
			return err
		}
		if _, err = c.End(); err != nil {
			c.Close()
		}
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("reaching partition %d of %s at %s: %w", partition, topic, addr, err)
	}
	return c, nil
}

func connect(ctx context.Context, addr, topic string, partition int) (*Conn, error) {
	socket, err := new(net.Dialer).DialContext(ctx, "tcp", addr)
	if err != nil {
		return nil, err
	}
	unwatch := context.AfterFunc(ctx, func() { _ = socket.Close() })
	return &Conn{socket: socket, topic: topic, partition: int32(partition), unwatch: unwatch}, nil
}

// Close closes the socket.
func (c *Conn) Close() {
	c.unwatch()
	_ = c.socket.Close()
}

// End returns the offset after the partition's last committed record.
func (c *Conn) End() (int64, error) {
	wanted := kmsg.NewListOffsetsRequestTopicPartition()
	wanted.Partition, wanted.Timestamp = c.partition, -1
	request := kmsg.NewPtrListOffsetsRequest()
	request.Version = 4
	request.Topics = []kmsg.ListOffsetsRequestTopic{{Topic: c.topic, Partitions: []kmsg.ListOffsetsRequestTopicPartition{wanted}}}
	answer := kmsg.ListOffsetsResponse{Version: request.Version}
	if err := c.ask(request, &answer); err != nil {
		return 0, err
	}
	if len(answer.Topics) != 1 || len(answer.Topics[0].Partitions) != 1 {
		return 0, errNotAnswered
	}
	end := answer.Topics[0].Partitions[0]
	return end.Offset, kerr.ErrorForCode(end.ErrorCode)
}

var errNotAnswered = errors.New("the answer is not about what was asked")

// frame encodes a request, valid until the next. Answers come in order, so all have the same correlation id.
func (c *Conn) frame(request kmsg.Request) []byte {
	c.out = kmsg.NewRequestFormatter(kmsg.FormatterClientID("load")).AppendRequest(c.out[:0], request, 0)
	return c.out
}

func (c *Conn) write(frame []byte) error {
	if err := c.socket.SetDeadline(time.Now().Add(patience)); err != nil {
		return err
	}
	_, err := c.socket.Write(frame)
	return err
}

// read returns the next n bytes, valid until the next read.
func (c *Conn) read(n int) ([]byte, error) {
	if cap(c.in) < n {
		c.in = make([]byte, n)
	}
	_, err := io.ReadFull(c.socket, c.in[:n])
	return c.in[:n], err
}

// receive reads an answer in a version that has no tagged fields.
func (c *Conn) receive(answer kmsg.Response) error {
	head, err := c.read(8)
	if err != nil {
		return err
	}
	size := binary.BigEndian.Uint32(head)
	if size < 4 || size > mostAnswerBytes {
		return fmt.Errorf("an answer claims to have %d bytes", size)
	}
	body, err := c.read(int(size) - 4)
	if err != nil {
		return err
	}
	return answer.ReadFrom(body)
}

func (c *Conn) ask(request kmsg.Request, answer kmsg.Response) error {
	if err := c.write(c.frame(request)); err != nil {
		return err
	}
	return c.receive(answer)
}

// retry repeats an attempt until it succeeds, for a minute at most. The pause grows with the time spent, so that it
// adds about a hundredth to a long wait.
func retry(ctx context.Context, attempt func() error) error {
	start := time.Now()
	for {
		err := attempt()
		spent := time.Since(start)
		if err == nil || spent > patience {
			return err
		}
		select {
		case <-ctx.Done():
			return fmt.Errorf("%w, after: %w", context.Cause(ctx), err)
		case <-time.After(max(retryPause, spent/100)):
		}
	}
}
