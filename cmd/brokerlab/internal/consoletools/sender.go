package consoletools

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"sync"
	"time"

	"github.com/spf13/cobra"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
	"golang.org/x/term"

	"github.com/brokerlab/brokerlab/cmd/brokerlab/internal/connect"
)

// recordOverheadBytes is about what a batch spends on a record beyond its text.
const recordOverheadBytes = 12

// sender turns lines into records, and sends them.
type sender struct {
	command              *cobra.Command
	client               *kgo.Client
	parser               lineParser
	topic                string
	sync                 bool
	batchBytes, maxBytes int
	topicPatience        time.Duration

	lines, gatheredBytes int
	unanswered           sync.WaitGroup
	// failed belongs to kgo's promises, which run one at a time, while any is unanswered.
	failed int
}

// run sends input until it ends or stop closes. What was read by then is still delivered.
func (s *sender) run(ctx context.Context, stop <-chan struct{}, input io.Reader) error {
	err := errors.Join(s.sendLines(ctx, stop, input), s.flush(ctx))
	if err == nil && s.failed > 0 {
		return connect.Refusedf("%d of %d messages were not acknowledged", s.failed, s.lines)
	}
	return err
}

func (s *sender) sendLines(ctx context.Context, stop <-chan struct{}, input io.Reader) error {
	scanner := bufio.NewScanner(input)
	scanner.Buffer(nil, s.maxBytes)
	file, isFile := input.(*os.File)
	prompts := isFile && term.IsTerminal(int(file.Fd()))
	// A read cannot be interrupted, so it has a goroutine of its own.
	lines, done := make(chan string), make(chan struct{})
	defer close(done)
	go func() {
		defer close(lines)
		for scanner.Scan() {
			select {
			case lines <- scanner.Text():
			case <-done:
				return
			}
		}
	}()
	for !s.sync || s.failed == 0 {
		if prompts {
			s.command.PrintErr(">")
		}
		select {
		case <-stop:
			return nil
		case line, ok := <-lines:
			if !ok {
				return s.explain(scanner.Err())
			}
			if err := s.send(ctx, line); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s *sender) explain(readErr error) error {
	if errors.Is(readErr, bufio.ErrTooLong) {
		return connect.Invalidf("line %d is longer than max.request.size, %d bytes", s.lines+1, s.maxBytes)
	}
	return readErr
}

func (s *sender) send(ctx context.Context, line string) error {
	s.lines++
	number := s.lines
	record, err := s.parser.parse(line, number)
	if err != nil {
		return err
	}
	if number == 1 {
		if err := s.awaitTopic(ctx); err != nil {
			return err
		}
	}
	// kgo has only one limit for both a batch and a record. Flushing holds batches to batch.size and lets a larger record by.
	size := len(line) + recordOverheadBytes
	if s.gatheredBytes+size > s.batchBytes {
		if err := s.flush(ctx); err != nil {
			return err
		}
	}
	s.gatheredBytes += size
	s.unanswered.Add(1)
	s.client.Produce(ctx, record, func(_ *kgo.Record, err error) {
		defer s.unanswered.Done()
		if err != nil {
			s.failed++
			s.command.PrintErrf("Error when sending line %d to topic %s: %v\n", number, s.topic, err)
		}
	})
	if s.sync {
		return s.flush(ctx)
	}
	return nil
}

func (s *sender) flush(ctx context.Context) error {
	s.gatheredBytes = 0
	err := s.client.Flush(ctx)
	s.unanswered.Wait()
	return err
}

// awaitTopic waits until the topic exists. Asking creates it, if the cluster allows that.
func (s *sender) awaitTopic(ctx context.Context) error {
	const triesBeforeNotice = 10
	request := kmsg.NewPtrMetadataRequest()
	request.Topics, request.AllowAutoTopicCreation = []kmsg.MetadataRequestTopic{{Topic: &s.topic}}, true
	deadline := time.Now().Add(s.topicPatience)
	for try := 1; ; try++ {
		response, err := request.RequestWith(ctx, s.client)
		if err != nil {
			return err
		}
		for _, topic := range response.Topics {
			err = kerr.ErrorForCode(topic.ErrorCode)
		}
		switch {
		case err == nil:
			return nil
		case !kerr.IsRetriable(err):
			return fmt.Errorf("topic %s: %w", s.topic, err)
		case time.Now().After(deadline):
			return connect.Refusedf("Topic %s not present in metadata after %d ms.", s.topic, s.topicPatience.Milliseconds())
		case try == triesBeforeNotice:
			s.command.PrintErrf("Waiting for topic %s: %v\n", s.topic, err)
		}
		time.Sleep(metadataPause)
	}
}
