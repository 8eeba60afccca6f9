package permit_test

import (
	"fmt"
	"testing"

	"github.com/brokerlab/brokerlab/checkers"
	"github.com/brokerlab/brokerlab/checkers/history"
	"github.com/brokerlab/brokerlab/internal/event"
)

const (
	kip848    = "group.protocol=consumer"
	static    = "group.instance.id=one"
	whole     = "a b c d"
	byDeposed = "1 by a deposed coordinator"
)

func annOwns(settings string) *groupStory { return newGroup(settings).own("ann", 1) }

func TestDoubleOwnership(t *testing.T) {
	const slow = "max.poll.interval.ms=12000"
	absent := func(settings string, seconds int) *groupStory { return annOwns(settings).idle(seconds).own("bob", 2) }
	loaded := func(s *story) {
		s.event(event.CoordinatorLoaded{TopicPartition: offsetsPartition, Broker: 2, Epoch: 1})
	}
	cases{
		"still held":                            {annOwns("").own("bob", 2).story, "1 unpermitted"},
		"revoked":                               {annOwns("").revoke("ann").own("bob", 2).story, ""},
		"revoked too late":                      {annOwns("").own("bob", 2).revoke("ann").story, "1 unpermitted"},
		"left":                                  {annOwns("").begin("ann", history.OpLeave).own("bob", 2).story, ""},
		"left, and came back":                   {annOwns("").revoke("ann").begin("ann", history.OpLeave).own("ann", 2).own("bob", 3).story, "1 unpermitted"},
		"silent for a session":                  {annOwns("").idle(10).own("bob", 2).story, ""},
		"silent for less":                       {annOwns("").idle(9).own("bob", 2).story, "1 unpermitted"},
		"renewed in time":                       {annOwns("").idle(9).beat("ann").idle(9).own("bob", 2).story, "1 unpermitted"},
		"a renewal without answer":              {annOwns("").idle(9).begin("ann", history.OpHeartbeat).idle(2).own("bob", 2).story, ""},
		"known to be a member yet":              {annOwns("").idle(10).own("bob", 2).beat("ann").story, "1 unpermitted"},
		"a member again afterwards":             {annOwns("").idle(10).own("bob", 2).revoke("ann").join("ann", 3).story, ""},
		"the cluster's session":                 {annOwns(kip848+" session.timeout.ms=1000").idle(5).own("bob", 2).story, "1 unpermitted"},
		"the rebalance timeout":                 {annOwns(slow).idle(8).beat("ann").idle(5).own("bob", 2).story, ""},
		"rejoined before it":                    {annOwns(slow).idle(8).join("ann", 2).idle(5).own("bob", 3).story, "1 unpermitted"},
		"an assignment came late":               {newGroup("").join("ann", 1).idle(10).own("bob", 2).assign("ann").story, ""},
		"a static member restarted":             {annOwns(static).kill("ann").own("ann", 1).story, ""},
		"a static member's twin":                {annOwns(static).own("bob", 1).story, "1 by a replaced static member"},
		"a static member missed a rebalance":    {absent(static+" "+slow, 13).join("ann", 3).story, "1 by a static member that missed a rebalance"},
		"it still had time to join":             {absent(static+" "+slow, 5).join("ann", 3).story, "1 unpermitted"},
		"it did join":                           {annOwns(static+" "+slow).idle(13).begin("bob", history.OpJoin).join("ann", 2).answered("bob", 2).assign("bob").beat("ann").story, "1 unpermitted"},
		"it was told of that generation later":  {absent(static+" "+slow, 13).join("ann", 2).story, "1 by a static member that missed a rebalance"},
		"it joined at the last coordinator":     {annOwns(static+" "+slow).join("ann", 2).moveTo(2, isr).idle(13).own("bob", 2).join("ann", 3).story, "1 by a static member that missed a rebalance"},
		"a heartbeat confirmed that join":       {annOwns(static+" "+slow).join("ann", 2).beat("ann").moveTo(2, isr).idle(13).own("bob", 2).join("ann", 3).story, "1 unpermitted"},
		"a dynamic member cannot stay":          {absent(slow, 13).join("ann", 3).story, "1 unpermitted"},
		"a twin that is not fenced":             {annOwns(static).own("bob", 1).beat("ann").story, "1 unpermitted"},
		"a deposed coordinator":                 {annOwns("").moveTo(2, isr).idle(10).via(1).beat("ann").via(2).own("bob", 2).story, byDeposed},
		"the same, without events":              {annOwns("").idle(10).beat("ann").via(2).own("bob", 2).withoutEvents(), byDeposed},
		"one that was loading":                  {annOwns("").idle(10).moveTo(2, isr).beat("ann").then(loaded).own("bob", 2).story, byDeposed},
		"one that had loaded":                   {annOwns("").idle(10).moveTo(2, isr).then(loaded).beat("ann").own("bob", 2).story, "1 unpermitted"},
		"loading, but no heartbeat of its kind": {annOwns(kip848).idle(10).moveTo(2, isr).beat("ann").then(loaded).own("bob", 2).story, "1 unpermitted"},
		"polls show another coordinator":        {annOwns("").moveTo(2, isr).idle(10).via(1).beat("ann").via(2).own("bob", 2).byPolling(), byDeposed},
		"polls show none":                       {annOwns("").idle(10).beat("ann").via(2).own("bob", 2).byPolling(), "1 unpermitted"},
		"a twin under the consumer protocol":    {annOwns(static+" "+kip848).own("bob", 1).story, "1 unpermitted"},
		"a new one did not wait":                {annOwns("").idle(9).beat("ann").moveTo(2, isr).idle(2).own("bob", 2).story, "1 unpermitted"},
		"the group was forgotten":               {annOwns("").moveTo(2, unclean).own("bob", 1).cluster(uncleanOn), "1 by " + uncleanOn},
		"its eviction was forgotten":            {annOwns("").idle(10).own("bob", 2).moveTo(2, unclean).beat("ann").cluster(uncleanOn), "1 by " + uncleanOn},
		"it had been renewed by then":           {annOwns("").idle(10).own("bob", 2).beat("ann").moveTo(2, unclean).beat("ann").cluster(uncleanOn), "1 unpermitted"},
		"forgotten only later":                  {annOwns("").own("bob", 2).moveTo(2, unclean).cluster(uncleanOn), "1 unpermitted"},
	}.run(t, checkers.DoubleOwnership)
}

func TestZombieCommit(t *testing.T) {
	replaced := func(settings string) *groupStory { return annOwns(settings).idle(10).own("bob", 2) }
	elsewhere := func(settings string) *groupStory {
		return replaced(settings).then(func(s *story) { s.last().Partition = 1 })
	}
	delayed := func() *groupStory {
		return annOwns("").begin("ann", history.OpCommit, 1).idle(10).own("bob", 2).commit("bob", 3)
	}
	unnamed := func(events ...event.Event) *story {
		g := replaced(kip848).revoke("bob")
		for _, e := range events {
			g.event(e)
		}
		return g.unnamed("ann").commit("ann", 1).story
	}
	// The new owner and the zombie both commit offset 1, and neither gets an answer.
	rivals := func(seconds int) *story {
		g := replaced("").try("bob", 1, history.Unknown)
		for range seconds {
			g.idle(1).beat("bob")
		}
		return g.try("ann", 1, history.Unknown).commit("bob", 3).probe(1).story
	}
	empty := event.GroupRebalanced{Group: "billing"}
	cases{
		"the owner's own can have come late": {rivals(1), ""},
		"not that late":                      {rivals(60), "1 unpermitted"},
		"no epoch, and no members":           {unnamed(empty), "1 by an empty group"},
		"no epoch, but members":              {unnamed(empty, event.GroupRebalancing{Group: "billing"}), "1 unpermitted"},
		"no epoch, and an owner":             {replaced(kip848).then(func(s *story) { s.event(empty) }).unnamed("ann").commit("ann", 1).story, "1 unpermitted"},
		"forgotten before the successor":     {annOwns("").moveTo(2, unclean).idle(10).resigns(1).own("bob", 2).commit("ann", 1).cluster(uncleanOn), "1 unpermitted"},
		"an epoch, and no members":           {replaced(kip848).then(func(s *story) { s.event(empty) }).commit("ann", 1).story, "1 unpermitted"},
		"accepted":                           {replaced("").commit("ann", 1).story, "1 unpermitted"},
		"an old member epoch":                {replaced(kip848).commit("ann", 1).story, "1 unpermitted"},
		"refused":                            {replaced("").try("ann", 1, history.Fail).story, ""},
		"sent before":                        {annOwns("").begin("ann", history.OpCommit, 1).idle(10).own("bob", 2).end("ann", history.OK).story, ""},
		"a generation not yet saved":         {annOwns("").idle(10).join("bob", 2).moveTo(2, isr).commit("ann", 1).story, ""},
		"an old generation":                  {elsewhere("").commit("ann", 1).story, "1 unpermitted"},
		"another member's epoch":             {elsewhere(kip848).commit("ann", 1).story, ""},
		"in the current generation":          {replaced("").revoke("ann").join("ann", 3).commit("ann", 1).story, ""},
		"generations began again":            {newGroup("").own("bob", 7).revoke("bob").own("ann", 1).commit("ann", 1).story, ""},
		"a replaced static member":           {annOwns(static).own("bob", 1).commit("ann", 1).story, "1 unpermitted"},
		"its replacement":                    {annOwns(static).own("bob", 1).commit("bob", 1).story, ""},
		"delayed, and stored last":           {delayed().probe(1).probe(1).story, "1 unpermitted"},
		"delayed, and stored first":          {delayed().end("ann", history.OK).probe(3).story, ""},
		"the group was forgotten":            {replaced("").moveTo(2, unclean).commit("ann", 1).cluster(uncleanOn), "1 by " + uncleanOn},
		"a clean change":                     {replaced("").moveTo(2, isr).commit("ann", 1).cluster(uncleanOn), "1 unpermitted"},
	}.run(t, checkers.ZombieCommit)
}

func TestAnAssignmentFromAForgottenGenerationReplacesNobody(t *testing.T) {
	late := func(g *groupStory) *story { return g.own("ann", 1).assign("bob").commit("ann", 1).cluster(uncleanOn) }
	cases{
		"joined before the loss": {late(newGroup("").join("bob", 4).leaderless().moveTo(2, unclean)), "1 by " + uncleanOn},
		"joined after the loss":  {late(newGroup("").leaderless().moveTo(2, unclean).join("bob", 4)), "1 unpermitted"},
		"nothing was lost":       {late(newGroup("").join("bob", 4).leaderless().moveTo(2, isr)), "1 unpermitted"},
	}.run(t, checkers.ZombieCommit)
}

func committedTwice() *groupStory { return annOwns("").commit("ann", 1).commit("ann", 2) }

func TestLostCommit(t *testing.T) {
	returned := func(verb string) *story {
		return committedTwice().then(func(s *story) { s.fault(verb, 1).returns(1) }).moveTo(1, isr).probe(-1).story
	}
	cases{
		"kept":                    {committedTwice().probe(2).story, ""},
		"an older one, twice":     {committedTwice().probe(1).probe(1).story, "1 unpermitted"},
		"none at all":             {committedTwice().moveTo(2, isr).probe(-1).story, "1 unpermitted"},
		"read meanwhile":          {annOwns("").begin("ann", history.OpCommit, 1).probe(-1).end("ann", history.OK).story, ""},
		"committed back":          {committedTwice().commit("ann", 1).probe(1).story, ""},
		"an unknown one landed":   {annOwns("").try("ann", 1, history.Unknown).commit("ann", 2).probe(1).story, ""},
		"it cannot land twice":    {annOwns("").try("ann", 1, history.Unknown).probe(1).commit("ann", 2).probe(1).story, "1 unpermitted"},
		"it never landed":         {committedTwice().try("ann", 3, history.Unknown).probe(2).story, ""},
		"a deposed coordinator":   {annOwns("").commit("ann", 1).moveTo(2, isr).commit("ann", 2).via(1).probe(1).story, ""},
		"an unclean election":     {committedTwice().moveTo(2, unclean).probe(1).cluster(uncleanOn), "1 by " + uncleanOn},
		"one before the commit":   {annOwns("").moveTo(2, unclean).commit("ann", 1).probe(-1).cluster(uncleanOn), "1 unpermitted"},
		"one of another topic":    {committedTwice().then(func(s *story) { s.elect(2, unclean, 0) }).probe(1).cluster(uncleanOn), "1 unpermitted"},
		"its only replica wiped":  {returned("wipe").cluster("offsets.topic.replication.factor=1"), "1 by more crashes than min.insync.replicas=1 tolerates"},
		"its only replica killed": {returned("kill").cluster("offsets.topic.replication.factor=1"), "1 unpermitted"},
		"it had survived that":    {committedTwice().moveTo(2, unclean).probe(2).probe(1).cluster(uncleanOn), "1 unpermitted"},
		"it survived only one":    {committedTwice().moveTo(2, unclean).probe(2).moveTo(3, unclean).probe(1).cluster(uncleanOn), "1 by " + uncleanOn},
	}.run(t, checkers.LostCommit)
}

func TestOrderOfCommits(t *testing.T) {
	pending := func() *groupStory { return annOwns("").commit("ann", 1).begin("ann", history.OpCommit, 2) }
	long := func(probes int) *groupStory {
		g := pending()
		for range probes {
			g.probe(1)
		}
		return g.probe(2)
	}
	c := cases{
		"old, and then new":         {pending().probe(1).probe(2).end("ann", history.OK).story, ""},
		"new, and then old":         {pending().probe(2).probe(1).end("ann", history.OK).story, "1 unpermitted"},
		"the same, never answered":  {pending().probe(2).probe(1).probe(1).story, "1 unpermitted"},
		"after an unclean election": {pending().probe(2).moveTo(2, unclean).probe(1).cluster(uncleanOn), "1 by " + uncleanOn},
		"lost, and committed again": {annOwns("").try("ann", 1, history.Unknown).probe(1).moveTo(2, unclean).probe(-1).probe(-1).begin("ann", history.OpCommit, 1).probe(1).end("ann", history.OK).cluster(uncleanOn), "1 by " + uncleanOn},
		"a retry landed late":       {annOwns("").try("ann", 1, history.Unknown).commit("ann", 1).begin("ann", history.OpCommit, 2).probe(2).probe(1).story, ""},
		"never committed":           {committedTwice().probe(3).story, "1 unpermitted"},
		"refused":                   {annOwns("").try("ann", 1, history.Fail).probe(1).story, "1 unpermitted"},
		"not yet committed":         {annOwns("").probe(1).commit("ann", 1).story, "1 unpermitted"},
	}
	for probes := range 60 {
		c[fmt.Sprint("across windows, after ", probes)] = struct {
			story *story
			want  string
		}{long(probes).probe(1).story, "1 unpermitted"}
	}
	c.run(t, checkers.NotLinearizable)
}

func TestStaleCoordinator(t *testing.T) {
	moved := func() *groupStory { return annOwns("").commit("ann", 1).moveTo(2, isr).commit("ann", 2) }
	cases{
		"the old one answers": {moved().via(1).probe(1).story, byDeposed},
		"without events":      {moved().via(1).probe(1).withoutEvents(), byDeposed},
		"nothing has changed": {annOwns("").commit("ann", 1).moveTo(2, isr).probe(1).via(1).probe(1).story, ""},
		"the new one is old":  {committedTwice().moveTo(2, isr).probe(1).story, ""},
		"the old one is back": {moved().moveTo(1, isr).probe(1).story, ""},
	}.run(t, checkers.StaleRead)
}

func annBegan(settings string) *groupStory { return annOwns(settings).reset("ann", 0) }

func TestUnseen(t *testing.T) {
	const latest = "auto.offset.reset=latest"
	ahead := func() *groupStory { return annBegan("").fetch("ann", 0, "a b c").finish("ann", 0, "a") }
	takeOver := func(g *groupStory) *story {
		return g.own("bob", 2).resume("bob", 3).work("bob", 3, "d").final(0, whole)
	}
	outOfRange := func(steps func(*groupStory)) *story {
		g := annBegan(latest)
		steps(g)
		return g.moves("ann", 4, history.SeekOutOfRange).final(0, whole).cluster(uncleanOn)
	}
	overGap := func(how event.Election) *story {
		g := annBegan("").work("ann", 0, "a - c d").then(func(s *story) { s.elect(2, how, 1).write(1, "e") })
		return g.final(0, "a e").cluster(uncleanOn + " log.cleanup.policy=compact")
	}
	cut := func(how event.Election) *story {
		g := annBegan("").work("ann", 0, "a b c").commit("ann", 3).then(func(s *story) { s.elect(2, how, 2).write(2, "e f") })
		return g.own("bob", 2).resume("bob", 3).work("bob", 3, "f").final(0, "a b e f").cluster(uncleanOn)
	}
	passedOne := func() *groupStory { return annOwns(latest).reset("ann", 1).work("ann", 2, "c d") }
	rewritten := passedOne().then(func(s *story) { s.cluster(uncleanOn).elect(2, unclean, 1).write(1, "e") })
	cases{
		"reset past a log that had been cut": {rewritten.own("bob", 2).reset("bob", 2).final(0, "a e"), "2 by " + latest},
		"reset after a record was passed":    {passedOne().own("bob", 2).reset("bob", 4).final(0, whole), "1 by " + latest + ", 1 unpermitted"},
		"all processed":                      {takeOver(annBegan("").work("ann", 0, "a b c")), ""},
		"polled, not processed":              {takeOver(ahead().commit("ann", 3).kill("ann")), "2 unpermitted"},
		"handed off, and a crash":            {takeOver(ahead().handingOff().commit("ann", 3).kill("ann")), "2 by enable.auto.commit=true"},
		"handed off, no crash":               {takeOver(ahead().handingOff().commit("ann", 3)), "2 unpermitted"},
		"handed off, one committed":          {takeOver(ahead().handingOff().commit("ann", 2).kill("ann")), "1 by enable.auto.commit=true, 1 unpermitted"},
		"handed off, commit refused":         {takeOver(ahead().handingOff().try("ann", 3, history.Fail).kill("ann")), "2 unpermitted"},
		"handed off, by hand":                {takeOver(annBegan("enable.auto.commit=false").fetch("ann", 0, "a b c").finish("ann", 0, "a").handingOff().commit("ann", 3).kill("ann")), "2 by hand-off"},
		"by hand, and no crash":              {takeOver(annBegan("enable.auto.commit=false").fetch("ann", 0, "a b c").finish("ann", 0, "a").handingOff().commit("ann", 3)), "2 unpermitted"},
		"began past the end":                 {annOwns(latest).reset("ann", 5).then(func(s *story) { s.write(4, "e") }).final(0, whole+" e"), "4 by " + latest + ", 1 unpermitted"},
		"retention passed its position":      {annBegan(latest).work("ann", 0, "a").moves("ann", 4, history.SeekOutOfRange).final(2, "c d").expiring(), "2 by " + latest},
		"retention stayed behind it":         {annBegan(latest).work("ann", 0, "a b").moves("ann", 4, history.SeekOutOfRange).final(1, "b c d"), "2 unpermitted"},
		"its position was cut":               {outOfRange(func(g *groupStory) { g.work("ann", 0, "a").elect(2, unclean, 4) }), "3 by " + uncleanOn},
		"cut before it polled":               {outOfRange(func(g *groupStory) { g.elect(2, unclean, 4); g.work("ann", 0, "a") }), "3 unpermitted"},
		"over a gap of a lost log":           {overGap(unclean), "1 by " + uncleanOn},
		"over a gap of a kept log":           {overGap(isr), "1 unpermitted"},
		"never given the partition":          {newGroup("").join("ann", 1).final(0, whole), "4 unpermitted"},
		"no record of processing":            {annBegan("").fetch("ann", 0, whole).final(0, whole), ""},
		"gone by retention":                  {annOwns("").reset("ann", 2).work("ann", 2, "c d").final(2, "c d"), ""},
		"began at the end":                   {annOwns(latest).reset("ann", 2).work("ann", 2, "c d").final(0, whole), "2 by " + latest},
		"although set to earliest":           {annOwns("").reset("ann", 2).work("ann", 2, "c d").final(0, whole), "2 unpermitted"},
		"although it had a commit":           {annOwns(latest).told("ann", 0).moves("ann", 3, history.SeekStart).work("ann", 3, "d").final(0, whole), "3 unpermitted"},
		"skipped before a reset":             {annBegan(latest).work("ann", 0, "a - c").own("bob", 2).reset("bob", 4).final(0, whole), "1 unpermitted, 1 by " + latest},
		"cut below the commit":               {cut(unclean), "1 by " + uncleanOn},
		"cut by a clean election":            {cut(isr), "1 unpermitted"},
		"no coordinator survives":            {annBegan("").work("ann", 0, "a b c").leaderless().giveUp().final(0, whole), "1 by no electable replica"},
	}.run(t, checkers.Unseen)
}

func TestRedelivery(t *testing.T) {
	begun := func() *groupStory { return annBegan("").work("ann", 0, "a b c") }
	rewound := func(how event.Election, to int64) *groupStory {
		return begun().then(func(s *story) { s.cluster(uncleanOn).elect(2, how, to) }).moves("ann", to, history.SeekTruncation)
	}
	cases{
		"handed over exactly":            {begun().commit("ann", 3).own("bob", 2).resume("bob", 3).work("bob", 3, "d").story, ""},
		"from the last commit":           {begun().commit("ann", 1).own("bob", 2).resume("bob", 1).work("bob", 1, "b c d").story, "2 by at-least-once delivery"},
		"without a commit":               {begun().own("bob", 2).reset("bob", 0).work("bob", 0, "a").story, "1 by auto.offset.reset=earliest"},
		"below what it read":             {begun().commit("ann", 3).own("bob", 2).told("bob", 3).moves("bob", 2, history.SeekCommitted).work("bob", 2, "c").story, "1 unpermitted"},
		"within one assignment":          {begun().work("ann", 2, "c").story, "1 unpermitted"},
		"polled only once":               {begun().finish("ann", 2, "c").story, "1 unpermitted"},
		"to and fro between two offsets": {begun().work("ann", 3, "c").work("ann", 2, "c").story, "1 by a duplicate, 1 unpermitted"},
		"another member's delivery":      {begun().own("bob", 2).reset("bob", 0).fetch("bob", 0, "a").finish("ann", 0, "a").story, "1 unpermitted"},
		"a delivery that came later":     {begun().finish("ann", 0, "a").revoke("ann").own("ann", 2).reset("ann", 0).fetch("ann", 0, "a").story, "1 unpermitted"},
		"after a truncation":             {rewound(unclean, 0).work("ann", 0, "a").story, "1 by " + uncleanOn},
		"twice after one":                {rewound(unclean, 0).work("ann", 0, "a").work("ann", 0, "a").story, "1 by " + uncleanOn + ", 1 unpermitted"},
		"below the truncation":           {rewound(unclean, 1).work("ann", 0, "a").story, "1 unpermitted"},
		"a truncation for no reason":     {rewound(isr, 0).work("ann", 0, "a").story, "1 unpermitted"},
		"at two offsets":                 {begun().work("ann", 3, "c").story, "1 by a duplicate"},
	}.run(t, checkers.Redelivery)
}

func TestMembersAcrossAssignments(t *testing.T) {
	again := func(offset int64) *groupStory {
		return annBegan("").work("ann", 0, "a b").revoke("ann").own("ann", 2).resume("ann", offset)
	}
	cases{
		"further on":          {again(3).work("ann", 3, "d").final(0, whole), ""},
		"past its commit":     {again(2).work("ann", 3, "d").final(0, whole), "1 unpermitted"},
		"retention passed it": {again(2).moves("ann", 3, history.SeekOutOfRange).work("ann", 3, "d").final(3, "d").expiring(), "1 by retention"},
	}.run(t, checkers.PollSkip)
	cases{
		"further back":     {again(0).work("ann", 0, "a").story, ""},
		"below its commit": {again(2).work("ann", 0, "a").story, "1 unpermitted"},
	}.run(t, checkers.NonmonotonicPoll)
}

func TestCommitsThatNobodyReadsAreUndecided(t *testing.T) {
	g := annOwns("").work("ann", 0, whole).commit("ann", 4)
	if result := g.final(0, whole).check(t); result.Verdict != checkers.Unknown {
		t.Errorf("without a read: %+v", result)
	}
	if result := g.probe(4).check(t); result.Verdict != checkers.Pass || result.Records.Consumed != 4 {
		t.Errorf("with one: %+v", result)
	}
}
