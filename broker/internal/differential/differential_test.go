package differential

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"maps"
	"os"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"
)

var (
	kafkaHome = flag.String("kafka-home", "", "play sequences to the Apache Kafka in this folder")
	firstSeed = flag.Uint64("first-seed", 0, "the first seed to play to Kafka")
	seeds     = flag.Uint64("seeds", 2000, "how many seeds to play to Kafka")
	shrinks   = flag.Int("shrinks", 5, "how many kinds of difference to shrink")
	replays   = flag.Int("replays", 16, "how many more times to play Kafka a sequence that differs")
	record    = flag.Bool("record", false, "write Kafka's answers to the file of -answers")
	answers   = flag.String("answers", "testdata/kafka.json.gz", "the file of Kafka's recorded answers")
)

// sequencesAtOnce mostly wait for Kafka.
const sequencesAtOnce = 24

func TestSequencesGetKafkasRecordedAnswers(t *testing.T) {
	recorded := readAnswers(t)
	var found findings
	for _, seed := range slices.Sorted(maps.Keys(recorded)) {
		found.add(Generate(seed), playOurs(t, Generate(seed), 1), recorded[seed])
	}
	found.report(t, nil)
}

func TestSequencesGetTheAnswersOfARunningKafka(t *testing.T) {
	if *kafkaHome == "" {
		t.Skip("needs -kafka-home: run make differential")
	}
	k := startKafka(t, *kafkaHome)
	var found findings
	recorded := map[uint64]Transcript{}
	var playing sync.WaitGroup
	var noting sync.Mutex
	places := make(chan struct{}, sequencesAtOnce)
	for i := range *seeds {
		places <- struct{}{}
		s := Generate(*firstSeed + i)
		ours := playOurs(t, s, 1)
		isKept := *record && isSteady(t, s, ours)
		playing.Go(func() {
			defer func() { <-places }()
			kafka, first := k.playUntilAlike(s, ours)
			noting.Lock()
			defer noting.Unlock()
			if first != nil {
				t.Logf("seed %d agrees only with a later play of Kafka's: %s", s.Seed, first)
			}
			if found.add(s, ours, kafka); isKept {
				recorded[s.Seed] = kafka
			}
		})
	}
	playing.Wait()
	if *record {
		writeAnswers(t, recorded)
	}
	t.Logf("seeds %d to %d", *firstSeed, *firstSeed+*seeds-1)
	found.report(t, k)
}

// A comparison that could not fail would pass every sequence.
func TestAWrongValueInAnAnswerIsFound(t *testing.T) {
	for seed, kafka := range readAnswers(t) {
		if seed >= uint64(len(themes)) {
			continue
		}
		ours := playOurs(t, Generate(seed), 1)
		if _, excuses := Compare(ours, kafka); len(excuses) > 0 {
			continue
		}
		for i, e := range ours {
			if len(e.Answer) == 0 {
				continue
			}
			field := &e.Answer[(int(seed)+i)%len(e.Answer)]
			right := field.Value
			field.Value = "99"
			if d, excuses := Compare(ours, kafka); right != "99" && len(excuses) == 0 && (d == nil || d.At != i || d.Path != field.Path) {
				t.Errorf("seed %d, exchange %d: a wrong %s gives %v", seed, i, field.Path, d)
			}
			field.Value = right
		}
	}
}

func TestShrinkingKeepsOnlyTheStepsThatMatter(t *testing.T) {
	s := Generate(1)
	needed := []uint64{s.steps[3].seed, s.steps[17].seed}
	seedsOf := func(s Sequence) (seeds []uint64) {
		for _, step := range s.steps {
			seeds = append(seeds, step.seed)
		}
		return seeds
	}
	shrunk := s.Shrink(func(s Sequence) bool {
		return slices.Contains(seedsOf(s), needed[0]) && slices.Contains(seedsOf(s), needed[1])
	})
	if !slices.Equal(seedsOf(shrunk), needed) {
		t.Errorf("got the steps %v, want %v", seedsOf(shrunk), needed)
	}
}

// playUntilAlike plays a sequence that differs again, since Kafka does not always agree with itself: it orders members by
// ids that it draws at random. If a later play has no difference, it returns that one, and the first play's difference.
func (k *kafka) playUntilAlike(s Sequence, ours Transcript) (Transcript, *Difference) {
	first := k.play(s).Recorded()
	d, _ := Compare(ours, first)
	waitedInVain := slices.ContainsFunc(first, func(e Exchange) bool { return e.API == waiting })
	for i := 0; d != nil && !waitedInVain && i < *replays; i++ {
		again := k.play(s).Recorded()
		if still, _ := Compare(ours, again); still == nil {
			return again, d
		}
	}
	return first, nil
}

// isSteady is false of a sequence whose answers depend on the ids that a broker draws. No recording can judge it.
func isSteady(t *testing.T, s Sequence, ours Transcript) bool {
	for seed := range uint64(8) {
		if !reflect.DeepEqual(playOurs(t, s, seed+2), ours) {
			return false
		}
	}
	return true
}

// findings keeps the shortest case of each kind of difference.
type findings struct {
	sequences, exchanges int
	excused              map[string]int
	kinds                map[string]*finding
}

type finding struct {
	Difference
	sequence    Sequence
	ours, kafka Transcript
	seeds       []uint64
}

func (f *findings) add(s Sequence, ours, kafka Transcript) {
	if f.kinds == nil {
		f.kinds, f.excused = map[string]*finding{}, map[string]int{}
	}
	d, excuses := Compare(ours, kafka)
	f.sequences, f.exchanges = f.sequences+1, f.exchanges+len(ours)
	for _, line := range distinct(excuses, func(line string) string { return line }) {
		f.excused[line]++
	}
	if d == nil {
		return
	}
	if f.kinds[d.Kind()] == nil {
		f.kinds[d.Kind()] = &finding{}
	}
	kept := f.kinds[d.Kind()]
	if kept.seeds = append(kept.seeds, s.Seed); kept.ours == nil || d.At < kept.At {
		kept.Difference, kept.sequence, kept.ours, kept.kafka = *d, s, ours, kafka
	}
}

// report shrinks the cases if it has a Kafka.
func (f *findings) report(t *testing.T, k *kafka) {
	t.Logf("%d sequences, %d exchanges, %d kinds of unlisted difference", f.sequences, f.exchanges, len(f.kinds))
	for _, line := range slices.Sorted(maps.Keys(f.excused)) {
		t.Logf("%d sequences show a listed one: %s", f.excused[line], line)
	}
	for i, kind := range slices.Sorted(maps.Keys(f.kinds)) {
		kept := f.kinds[kind]
		if k != nil && i < *shrinks {
			kept.sequence.Shrink(func(s Sequence) bool {
				ours, kafka := playOurs(t, s, 1), k.play(s).Recorded()
				d, _ := Compare(ours, kafka)
				if d == nil || d.Kind() != kind {
					return false
				}
				kept.Difference, kept.ours, kept.kafka = *d, ours, kafka
				return true
			})
		}
		var text strings.Builder
		for _, e := range kept.ours[:min(kept.At+1, len(kept.ours))] {
			fmt.Fprintln(&text, e)
		}
		t.Errorf("%s, in seeds %v\nseed %d, %s\n%s Kafka %s", kind, kept.seeds, kept.sequence.Seed, kept.Difference, &text, nested(kept.kafka.at(kept.At).Answer))
	}
}

func readAnswers(t *testing.T) (recorded map[uint64]Transcript) {
	packed, err := os.ReadFile(*answers)
	if err != nil {
		t.Fatal(err)
	}
	text, err := gzip.NewReader(bytes.NewReader(packed))
	if err == nil {
		err = json.NewDecoder(text).Decode(&recorded)
	}
	if err != nil || len(recorded) == 0 {
		t.Fatalf("%s holds %d sequences: %v", *answers, len(recorded), err)
	}
	return recorded
}

func writeAnswers(t *testing.T, recorded map[uint64]Transcript) {
	var packed bytes.Buffer
	text, _ := gzip.NewWriterLevel(&packed, gzip.BestCompression) // The level is valid.
	if err := errors.Join(json.NewEncoder(text).Encode(recorded), text.Close(), os.WriteFile(*answers, packed.Bytes(), 0o644)); err != nil {
		t.Fatal(err)
	}
}
