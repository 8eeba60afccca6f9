package consoletools

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os/signal"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/brokerlab/brokerlab/cmd/brokerlab/internal/connect"
)

const (
	unlimited = -1
	// partingPatience bounds the last commit and the leaving of the group.
	partingPatience = 10 * time.Second
)

// receiver prints records, and commits only those that it has printed.
type receiver struct {
	command *cobra.Command
	// connected closes once client is set, which kgo's callbacks may start before.
	connected                           chan struct{}
	client                              *kgo.Client
	formatter                           formatter
	maxMessages, timeoutMs, pollRecords int
	skipBad, commits, readCommitted     bool

	processed int
}

func (r *receiver) run(ctx context.Context) error {
	// A pipe that closes, as head's does, must not end the process before it has left its group.
	signal.Ignore(syscall.SIGPIPE)
	err := r.receive(ctx)
	if errors.Is(err, syscall.EPIPE) {
		r.command.PrintErrln("Unable to write to standard out, closing consumer.")
		err = nil
	}
	err = errors.Join(err, r.part(context.WithoutCancel(ctx)))
	r.command.PrintErrf("Processed a total of %d messages\n", r.processed)
	return err
}

func (r *receiver) receive(ctx context.Context) error {
	for r.maxMessages < 0 || r.processed < r.maxMessages {
		fetches, idle := r.poll(ctx)
		if err := r.print(fetches.Records()); err != nil || ctx.Err() != nil {
			return err
		}
		if idle {
			r.command.PrintErrf("No message came for %d ms.\n", r.timeoutMs)
			return nil
		}
		r.client.AllowRebalance()
		for _, failure := range fetches.Errors() {
			if !passes(failure.Err) {
				return connect.Refusedf("Error while consuming %s: %w", failure.Topic, failure.Err)
			}
			r.command.PrintErrf("Warning: %v\n", failure.Err)
		}
	}
	return nil
}

func (r *receiver) poll(ctx context.Context) (fetches kgo.Fetches, idle bool) {
	if r.timeoutMs >= 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, time.Duration(r.timeoutMs)*time.Millisecond)
		defer cancel()
	}
	limit := r.pollRecords
	if r.maxMessages >= 0 {
		limit = min(limit, r.maxMessages-r.processed)
	}
	fetches = r.client.PollRecords(ctx, limit)
	return fetches, ctx.Err() != nil && fetches.NumRecords() == 0
}

// print writes records in one go, up to the first that cannot be formatted.
func (r *receiver) print(records []*kgo.Record) (err error) {
	var text strings.Builder
	for i, record := range records {
		line, bad := r.formatter.format(record)
		if bad == nil {
			text.WriteString(line)
			continue
		}
		bad = connect.Refusedf("Error processing offset %d of %s-%d: %w", record.Offset, record.Topic, record.Partition, bad)
		if !r.skipBad {
			records, err = records[:i], bad
			break
		}
		r.command.PrintErrf("%v; skipping this message\n", bad)
	}
	if _, err := io.WriteString(r.command.OutOrStdout(), text.String()); err != nil {
		return err
	}
	r.processed += len(records)
	r.client.MarkCommitRecords(records...)
	return err
}

// passes reports whether the client recovers from an error by itself.
func passes(err error) bool {
	if code, ok := errors.AsType[*kerr.Error](err); ok {
		rejoins := []*kerr.Error{kerr.UnknownMemberID, kerr.IllegalGeneration, kerr.RebalanceInProgress, kerr.FencedMemberEpoch, kerr.StaleMemberEpoch}
		return code != kerr.CorruptMessage && code.Retriable || slices.Contains(rejoins, code)
	}
	_, truncated := errors.AsType[*kgo.ErrDataLoss](err)
	_, sessionEnded := errors.AsType[*kgo.ErrGroupSession](err)
	return truncated || sessionEnded
}

// part commits what was printed, and leaves the group.
func (r *receiver) part(ctx context.Context) (err error) {
	ctx, cancel := context.WithTimeout(ctx, partingPatience)
	defer cancel()
	if r.commits {
		if err = r.client.CommitMarkedOffsets(ctx); err != nil {
			err = fmt.Errorf("the group's offsets were not committed: %w", err)
		}
	}
	closed := make(chan struct{})
	go func() {
		r.client.CloseAllowingRebalance()
		close(closed)
	}()
	select {
	case <-closed:
	case <-ctx.Done():
	}
	return err
}
