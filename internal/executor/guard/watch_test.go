package guard

import (
	"context"
	"errors"
	"strings"
	"syscall"
	"testing"
	"time"

	"yarnshim/internal/executor/clock"
	"yarnshim/internal/record"
	"yarnshim/internal/testutil/testenv"
	"yarnshim/internal/text/logging"
	"yarnshim/procfs"
)

// scripted plays readings that a real kernel gives only by chance. The last one repeats.
type scripted struct {
	held         []uint64
	err          error
	terms, fresh Limits
	log          strings.Builder
}

func (s *scripted) Counters() (Counters, error) {
	now := s.held[0]
	if len(s.held) > 1 {
		s.held = s.held[1:]
	}
	return Counters{AnonBytes: now, AnonListBytes: now}, s.err
}

func (s *scripted) Limits(fresh bool) Limits {
	if fresh {
		return s.fresh
	}
	return s.terms
}

func (*scripted) Reclaim(context.Context) error       { return nil }
func (*scripted) Pids() ([]int, error)                { return nil, nil }
func (*scripted) Stop() error                         { return nil }
func (*scripted) Kill(context.Context) error          { return nil }
func (*scripted) MayOutliveLeader(time.Duration) bool { return false }
func (*scripted) OnOverLimit(Overrun)                 {}

func (*scripted) OnReading(Reading)            {}
func (*scripted) OnWouldKill(Overrun)          {}
func (s *scripted) OnStopped() <-chan struct{} { return s.OnEnded() }

func (*scripted) OnEnded() <-chan struct{} {
	done := make(chan struct{})
	close(done)
	return done
}

func (s *scripted) watch() *watch {
	g := Guard{Container: s, Accounting: Smaps, Owner: s, Observer: s, Log: logging.ToTerminal(&s.log)}
	return newWatch(g, nil)
}

func TestKillNeedsASecondReadingAndFreshTerms(t *testing.T) {
	const over = 2048 * mib
	enforce := Limits{SizeBytes: 512 * mib, Mode: Enforce}
	for name, c := range map[string]struct {
		held  []uint64
		fresh Limits
		kill  bool
	}{
		"over twice":         {[]uint64{over}, enforce, true},
		"over once":          {[]uint64{over, mib}, enforce, false},
		"just resized":       {[]uint64{over}, Limits{SizeBytes: 4096 * mib, Mode: Enforce}, false},
		"within the margin":  {[]uint64{over}, Limits{SizeBytes: 1024 * mib, MarginPercent: 101, Mode: Enforce}, false},
		"just told to watch": {[]uint64{over}, Limits{SizeBytes: 512 * mib, Mode: Observe}, false},
		"of unknown size":    {[]uint64{over}, Limits{Mode: Enforce}, false},
	} {
		w := (&scripted{held: c.held, fresh: c.fresh}).watch()
		if got := w.judge(enforce, w.read(enforce), nil); (got != nil) != c.kill {
			t.Errorf("%s: got %+v", name, got)
		}
	}
}

func TestLaggingCountersAloneKillNobody(t *testing.T) {
	limits := Limits{SizeBytes: 512 * mib, Mode: Enforce}
	w := (&scripted{held: []uint64{512*mib + CounterLag()}, fresh: limits}).watch()
	over, under := &scan{usage: procfs.Usage{AnonBytes: 600 * mib}}, &scan{usage: procfs.Usage{AnonBytes: 511 * mib}}
	for _, s := range []*scan{nil, under, under, over} {
		w.scanning = make(chan scan) // so that it starts none
		if got := w.judge(limits, w.read(limits), s); (got != nil) != (s == over) {
			t.Errorf("with the scan %+v: got %+v", s, got)
		}
	}
}

func TestSmapsAloneKillsNobodyWhoHasCounters(t *testing.T) {
	limits := Limits{SizeBytes: 512 * mib, Mode: Enforce}
	w := (&scripted{held: []uint64{400 * mib}, fresh: limits}).watch()
	for range 5 {
		got := w.judge(limits, w.read(limits), &scan{usage: procfs.Usage{AnonBytes: 5000 * mib}})
		if got != nil || w.peak() != 400*mib {
			t.Fatalf("got %+v and a peak of %d", got, w.peak())
		}
	}
}

func TestWithoutCountersSmapsMustSayOverTwiceInARow(t *testing.T) {
	j := smapsChecker{accounting: Smaps}
	over, under := scan{usage: procfs.Usage{AnonBytes: 600 * mib}}, scan{}
	for i, s := range []scan{over, under, over, over} {
		if got := j.judge(s, rawReading{most: 600 * mib}, 512*mib); (got != nil) != (i == 3) {
			t.Errorf("scan %d: convicted %t", i, got != nil)
		}
	}
}

func TestBlockedSmapsDoesNotHoldUpASureKill(t *testing.T) {
	limits := Limits{SizeBytes: 512 * mib, Mode: Enforce}
	w := (&scripted{held: []uint64{512*mib + 4096, 2048 * mib}, terms: limits, fresh: limits}).watch()
	w.scanning = make(chan scan) // never answers
	if got := w.run(); got == nil || got.Bytes != 2048*mib {
		t.Errorf("got %+v", got)
	}
}

func TestVerdictStandsIfTheLeaderSucceedsMeanwhile(t *testing.T) {
	limits := Limits{SizeBytes: 512 * mib, Mode: Enforce}
	s := &exitsAtKill{scripted{held: []uint64{2048 * mib}, terms: limits, fresh: limits},
		make(chan syscall.WaitStatus, 1)}
	g := s.watch().Guard
	g.Container = s
	if got := g.Run(s.exit); got.Status() != 0 || got.Outcome(0) != record.KilledMemory {
		t.Errorf("got %+v", got)
	}
}

func TestContainerIsJudgedOnceMoreWhenItsLeaderHasExited(t *testing.T) {
	limits := Limits{SizeBytes: 512 * mib, Mode: Enforce}
	for held, killed := range map[uint64]bool{500 * mib: false, 600 * mib: true} {
		w := (&scripted{held: []uint64{held}, terms: limits, fresh: limits}).watch()
		w.exited = time.Now()
		if got := w.run(); (got != nil) != killed {
			t.Errorf("holding %d: got %+v", held, got)
		}
	}
}

type exitsAtKill struct {
	scripted
	exit chan syscall.WaitStatus
}

func (s *exitsAtKill) Kill(context.Context) error {
	s.exit <- 0
	return nil
}

func TestFailedReadingIsSaidOnce(t *testing.T) {
	s := &scripted{held: []uint64{0}, err: errors.New("broken")}
	w := s.watch()
	w.read(Limits{})
	w.read(Limits{})
	testenv.Contains(t, s.log.String(), "an overrun may be missed", "broken")
	if strings.Count(s.log.String(), "\n") != 1 {
		t.Errorf("got %q", s.log.String())
	}
}

type withUsage struct {
	*scripted
	usage uint64
}

func (c withUsage) UsageBytes() (uint64, error) { return c.usage, nil }

func TestFullReadingIsLeftOutOnlyWhereNoOverrunCanHide(t *testing.T) {
	limits := Limits{SizeBytes: 512 * mib, Mode: Enforce}
	for name, c := range map[string]struct {
		last  Counters
		usage uint64
		age   time.Duration
		idle  bool
	}{
		"unchanged":            {Counters{UsageBytes: mib}, mib, 0, true},
		"a page more":          {Counters{UsageBytes: mib}, mib + 4096, 0, false},
		"3 s later":            {Counters{UsageBytes: mib}, mib, clock.SlowTick, false},
		"cache past the limit": {Counters{UsageBytes: 600 * mib}, 600 * mib, 0, false},
		"with swap":            {Counters{UsageBytes: mib, SwapBytes: mib}, mib, 0, false},
		"lazily freed":         {pages{lazy: 100 * mib}.counters(), 100 * mib, 0, false},
	} {
		w := new(scripted).watch()
		w.Container, w.last = withUsage{new(scripted), c.usage}, rawReading{bounds: new(newBounds(c.last, 512*mib))}
		idle := false
		for range 2 { // the period may end during the first try
			w.lastAt = clock.Now() - c.age
			idle = idle || w.isIdle(limits)
		}
		if idle != c.idle {
			t.Errorf("%s: idle is %t", name, idle)
		}
	}
}
