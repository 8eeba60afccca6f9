package draw

import (
	"fmt"
	"math"
	"math/rand/v2"
	"time"
)

// dice is a seed's random choices.
type dice struct{ *rand.Rand }

// The streams of a seed are apart, so that drawing more for a cluster does not change its faults.
const (
	clusterStream uint64 = iota + 1
	faultStream
	transactionStream
	idStream
	expiryStream
	aimStream
	cleaningStream
	rivalStream
	rewritingStream
	zoneStream
	startStream
)

func newDice(seed, stream uint64) dice { return dice{rand.New(rand.NewPCG(seed, stream))} }

func (d dice) chance(percent int) bool { return d.IntN(100) < percent }

// between includes both ends.
func (d dice) between(low, high int) int { return low + d.IntN(high-low+1) }

// oneOf picks evenly, so a choice that is listed twice is twice as likely.
func oneOf[T any](d dice, choices ...T) T { return choices[d.IntN(len(choices))] }

// span is as likely to be of any order of magnitude between its ends, in whole milliseconds.
func (d dice) span(low, high time.Duration) time.Duration {
	drawn := float64(low) * math.Pow(float64(high)/float64(low), d.Float64())
	return max(time.Duration(drawn).Round(time.Millisecond), time.Millisecond)
}

func millis(d time.Duration) string { return fmt.Sprint(d.Milliseconds()) }

// upTo is an even choice of whole milliseconds.
func (d dice) upTo(limit time.Duration) time.Duration {
	return time.Duration(d.Int64N(max(limit.Milliseconds(), 1))) * time.Millisecond
}
