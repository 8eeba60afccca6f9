package topics

import (
	"cmp"
	"context"
	"encoding/base64"
	"fmt"
	"slices"
	"strings"

	"github.com/twmb/franz-go/pkg/kadm"

	"github.com/brokerlab/brokerlab/cmd/brokerlab/internal/connect"
)

func (t *tool) list(ctx context.Context) error {
	topics, err := t.matching(ctx)
	if err != nil {
		return err
	}
	_, err = fmt.Fprintln(t.out, strings.Join(names(topics), "\n"))
	return err
}

// matching returns the topics that the flags choose, in order of name.
func (t *tool) matching(ctx context.Context) ([]kadm.TopicDetail, error) {
	expression := strings.Trim(strings.NewReplacer(",", "|", " ", "").Replace(t.topic), "\"'")
	pattern, err := connect.Pattern("--topic", cmp.Or(expression, ".*"))
	if err != nil {
		return nil, err
	}
	all, err := t.admin.ListTopicsWithInternal(ctx)
	return slices.DeleteFunc(all.Sorted(), func(topic kadm.TopicDetail) bool {
		switch {
		case topic.IsInternal && t.excludeInternal:
			return true
		case t.topicID != "":
			return idText(topic.ID) != t.topicID
		default:
			// A name of only spaces or quotes must not come to mean every topic.
			return t.topic != "" && expression == "" || !pattern.MatchString(topic.Topic)
		}
	}), err
}

// existing is matching, for actions to which a name that matches nothing is an error.
func (t *tool) existing(ctx context.Context) ([]kadm.TopicDetail, error) {
	topics, err := t.matching(ctx)
	switch {
	case err != nil || len(topics) > 0 || t.ifExists:
		return topics, err
	case t.topicID != "":
		return nil, connect.Refusedf("TopicId '%s' does not exist as expected", t.topicID)
	case t.topic != "":
		return nil, connect.Refusedf("Topic '%s' does not exist as expected", t.topic)
	}
	return nil, nil
}

func names(topics []kadm.TopicDetail) (all []string) {
	for _, topic := range topics {
		all = append(all, topic.Topic)
	}
	return all
}

func idText(id kadm.TopicID) string { return base64.RawURLEncoding.EncodeToString(id[:]) }
