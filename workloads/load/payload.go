package load

import (
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"sync"
	"time"
)

const stampBytes = 16

// stamp begins every value.
type stamp struct {
	due              time.Duration
	stream, sequence uint32
}

func (s stamp) put(value []byte) {
	binary.LittleEndian.PutUint64(value, uint64(s.due))
	binary.LittleEndian.PutUint32(value[8:], s.stream)
	binary.LittleEndian.PutUint32(value[12:], s.sequence)
}

func stampOf(value []byte) stamp {
	return stamp{
		due:      time.Duration(binary.LittleEndian.Uint64(value)),
		stream:   binary.LittleEndian.Uint32(value[8:]),
		sequence: binary.LittleEndian.Uint32(value[12:]),
	}
}

// events is a megabyte of JSON with repeated keys, a few common words and random identifiers, so that it compresses
// as an application's events do: neither to nothing nor not at all.
var events = sync.OnceValue(func() []byte {
	random := rand.New(rand.NewPCG(1, 1))
	actions := []string{"view", "search", "add_to_cart", "checkout", "sign_in", "review", "refund"}
	regions := []string{"eu-west", "eu-north", "us-east", "us-west", "ap-south"}
	var text []byte
	for len(text) < 1<<20 {
		text = fmt.Appendf(text, `{"id":"%016x","user":%d,"action":%q,"region":%q,"path":"/items/%d","amount":%.2f,"ok":%t}`,
			random.Uint64(), random.IntN(1e6), actions[random.IntN(len(actions))], regions[random.IntN(len(regions))],
			random.IntN(5000), random.ExpFloat64()*40, random.IntN(20) > 0)
	}
	return text
})

// payload returns the nth stretch of that size from the events, which go round.
func payload(n, size int) []byte {
	text := events()
	out := make([]byte, size)
	for filled := copy(out, text[n*size%len(text):]); filled < size; {
		filled += copy(out[filled:], text)
	}
	return out
}
