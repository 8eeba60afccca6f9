package kafkaapi

import (
	"context"
	"errors"
	"fmt"
	"math"
	"net/http"
	"net/url"
	"strconv"

	"github.com/twmb/franz-go/pkg/kerr"

	"github.com/brokerlab/brokerlab/cluster/webconsole/internal/observe"
)

const (
	defaultLimit = 50
	maxLimit     = 500
	// maxReaders bounds the memory of batches, which are decompressed whole.
	maxReaders = 4
	// maxTries lets a read go round a leader that moves, or a log that is trimmed, under it.
	maxTries = 3
	// lastPage is the offset of a query that names none.
	lastPage = -1
)

type pageQuery struct {
	topic         string
	partition     int32
	offset        int64
	limit         int
	readCommitted bool
}

func parsePageQuery(r *http.Request) (pageQuery, error) {
	values := r.URL.Query()
	partition, badPartition := number(values, "partition", 0, 0, math.MaxInt32)
	offset, badOffset := number(values, "offset", lastPage, 0, math.MaxInt64)
	limit, badLimit := number(values, "limit", defaultLimit, 1, maxLimit)
	var badIsolation error
	isolation := values.Get("isolation")
	if isolation != "" && isolation != "read_committed" && isolation != "read_uncommitted" {
		badIsolation = badRequest("isolation is read_committed or read_uncommitted, not %.60q", isolation)
	}
	return pageQuery{r.PathValue("topic"), int32(partition), offset, int(limit), isolation == "read_committed"},
		errors.Join(badPartition, badOffset, badLimit, badIsolation)
}

func number(values url.Values, key string, fallback, least, most int64) (int64, error) {
	text := values.Get(key)
	if text == "" {
		return fallback, nil
	}
	value, err := strconv.ParseInt(text, 10, 64)
	if err != nil || value < least || value > most {
		return 0, badRequest("%s is a whole number from %d to %d, not %.60q", key, least, most, text)
	}
	return value, nil
}

func (a api) records(r *http.Request) (page Page, err error) {
	query, err := parsePageQuery(r)
	if err != nil {
		return Page{}, err
	}
	ctx, cancel := context.WithTimeout(r.Context(), requestTimeout)
	defer cancel()
	for range maxTries {
		if page, err = a.readPage(ctx, query); !kerr.IsRetriable(err) && !errors.Is(err, kerr.OffsetOutOfRange) {
			break
		}
	}
	if err != nil && ctx.Err() != nil {
		err = fmt.Errorf("the records did not come within %v: %w", requestTimeout, ctx.Err())
	}
	return page, err
}

func (a api) readPage(ctx context.Context, q pageQuery) (Page, error) {
	state, err := a.settled(ctx, func(state *observe.State) bool {
		p := state.Topic(q.topic).Partition(q.partition)
		return p == nil || !p.Stale
	})
	if err != nil {
		return Page{}, err
	}
	p, err := partitionIn(state, q.topic, q.partition)
	switch {
	case err != nil:
		return Page{}, err
	case p.Leader == observe.Unknown:
		return Page{}, fmt.Errorf("%s-%d has no leader", q.topic, q.partition)
	case p.Stale:
		return Page{}, fmt.Errorf("broker %d, the leader of %s-%d, does not answer for it", p.Leader, q.topic, q.partition)
	}
	select {
	case a.readers <- struct{}{}:
		defer func() { <-a.readers }()
	case <-ctx.Done():
		return Page{}, ctx.Err()
	}
	client, err := a.observer.Connect(ctx, state, p.Leader)
	if err != nil {
		return Page{}, err
	}
	defer client.Close()
	log := reader{leader: client.SeedBrokers()[0], topic: state.Topic(q.topic), partition: p, limit: q.limit, budget: pageBudget}
	if q.readCommitted {
		if err := log.keepToCommitted(ctx); err != nil {
			return Page{}, err
		}
		p = log.partition
	}
	page := Page{Topic: q.topic, Partition: q.partition, Start: p.Start, End: p.End, Next: p.End}
	if q.offset == lastPage {
		page.Records, err = log.last(ctx)
	} else {
		page.Records, page.Next, err = log.from(ctx, min(max(q.offset, p.Start), p.End))
	}
	return page, err
}
