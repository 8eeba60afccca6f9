package observe

import (
	"context"
	"errors"
	"sync/atomic"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
)

func TestAnOverdueQuestionDelaysOnlyItsOwnPoll(t *testing.T) {
	ls := newPoller(t.Context(), Options{}, &meter{}).lines
	defer ls.close()
	key, answer := lineKey{"127.0.0.1:0", aboutBroker}, make(chan struct{})
	var asked atomic.Int32
	question := func(context.Context, *kgo.Broker) (int32, error) {
		<-answer
		return asked.Add(1), nil
	}
	for _, patience := range []time.Duration{0, time.Hour} {
		if _, err := ask(ls, key, patience, question); !errors.Is(err, errSilent) {
			t.Errorf("with a patience of %v: %v", patience, err)
		}
	}
	close(answer)
	ls.asking.Wait()
	if got, err := ask(ls, key, time.Hour, question); got != 2 || err != nil {
		t.Errorf("once the line is free, question %d is answered with %v", got, err)
	}
}
