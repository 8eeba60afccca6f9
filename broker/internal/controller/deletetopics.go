package controller

import (
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/brokerlab/brokerlab/broker/internal/metadata"
)

// The first DeleteTopics versions with each feature.
const (
	deletionDisabledErrorVersion = 3
	deleteByIDVersion            = 6
)

// topicRef is a topic as a request names it.
type topicRef struct {
	named bool
	name  string
	id    [16]byte
}

func topicsToDelete(req *kmsg.DeleteTopicsRequest) []topicRef {
	var refs []topicRef
	if req.Version < deleteByIDVersion {
		for _, name := range req.TopicNames {
			refs = append(refs, topicRef{named: true, name: name})
		}
	}
	for _, asked := range req.Topics {
		ref := topicRef{named: asked.Topic != nil, id: asked.TopicID}
		if ref.named {
			ref.name = *asked.Topic
		}
		refs = append(refs, ref)
	}
	return refs
}

func (r topicRef) answer(why *refusal) kmsg.DeleteTopicsResponseTopic {
	answer := kmsg.DeleteTopicsResponseTopic{TopicID: r.id}
	if r.named {
		answer.Topic = &r.name
	}
	answer.ErrorCode, answer.ErrorMessage = why.onWire()
	return answer
}

// DeleteTopics removes topics, by name or by id.
var DeleteTopics = operation((*state).deleteTopics, refuseDeleteTopics)

func refuseDeleteTopics(req *kmsg.DeleteTopicsRequest, why *kerr.Error) *kmsg.DeleteTopicsResponse {
	return refuseEveryDeletion(req, &refusal{why, why.Description})
}

func refuseEveryDeletion(req *kmsg.DeleteTopicsRequest, why *refusal) *kmsg.DeleteTopicsResponse {
	resp := &kmsg.DeleteTopicsResponse{}
	for _, ref := range topicsToDelete(req) {
		resp.Topics = append(resp.Topics, ref.answer(why))
	}
	return resp
}

// deleteTopics judges each topic by itself, and answers once for each name or id.
func (s *state) deleteTopics(req *kmsg.DeleteTopicsRequest) *kmsg.DeleteTopicsResponse {
	if !s.settings.Bool("delete.topic.enable") {
		kind := kerr.TopicDeletionDisabled
		if req.Version < deletionDisabledErrorVersion {
			kind = kerr.InvalidRequest
		}
		return refuseEveryDeletion(req, refusef(kind, "Topic deletion is disabled."))
	}
	refs := topicsToDelete(req)
	mentions := countBy(refs, func(ref topicRef) topicRef { return ref })
	resp, answered := &kmsg.DeleteTopicsResponse{}, map[topicRef]bool{}
	var doomed []*metadata.Topic
	for _, ref := range refs {
		if isWellFormed := ref.named == (ref.id == [16]byte{}); answered[ref] && isWellFormed {
			continue
		}
		answered[ref] = true
		t, why := s.findDoomed(ref, mentions)
		switch {
		case why == nil:
			doomed = append(doomed, t)
		case t != nil && !ref.named:
			continue // The answer to its name stands for both.
		}
		if t != nil {
			ref = topicRef{named: true, name: t.Name, id: t.ID}
		}
		resp.Topics = append(resp.Topics, ref.answer(why))
	}
	for _, t := range doomed {
		s.record(metadata.Record{TopicRemoved: &metadata.TopicRemovedRecord{ID: t.ID, Name: t.Name}})
	}
	return resp
}

func (s *state) findDoomed(ref topicRef, mentions map[topicRef]int) (*metadata.Topic, *refusal) {
	hasID := ref.id != [16]byte{}
	t, unknown, kind := s.image.Topic(ref.name), kerr.UnknownTopicOrPartition, "name"
	if hasID {
		t, unknown, kind = s.image.TopicByID(ref.id), kerr.UnknownTopicID, "id"
	}
	switch {
	case !ref.named && !hasID:
		return nil, refusef(kerr.InvalidRequest, "Neither topic name nor id were specified.")
	case ref.named && hasID:
		return nil, refusef(kerr.InvalidRequest, "You may not specify both topic name and topic id.")
	case mentions[ref] > 1:
		return nil, refusef(kerr.InvalidRequest, "Duplicate topic %s.", kind)
	case t == nil:
		return nil, &refusal{unknown, unknown.Description}
	case mentions[topicRef{named: true, name: t.Name}] == 1 && mentions[topicRef{id: t.ID}] > 0:
		return t, refusef(kerr.InvalidRequest, "The provided topic name maps to an ID that was already supplied.")
	}
	return t, nil
}

// countBy is how many of the parts of a request have each key.
func countBy[Part any, Key comparable](parts []Part, key func(Part) Key) map[Key]int {
	counts := map[Key]int{}
	for _, part := range parts {
		counts[key(part)]++
	}
	return counts
}
