package guard

import (
	"context"
	"errors"
	"strings"
	"syscall"
	"testing"
	"time"

	"yarnshim/cgroup"
	"yarnshim/internal/logging"
	"yarnshim/internal/testenv"
	"yarnshim/procfs"
)

// scripted plays readings that a real kernel gives only by chance. The last one repeats.
type scripted struct {
	held         []uint64
	err          error
	terms, fresh Terms
	log          strings.Builder
}

func (s *scripted) Counters() (cgroup.Counters, error) {
	now := s.held[0]
	if len(s.held) > 1 {
		s.held = s.held[1:]
	}
	return cgroup.Counters{AnonBytes: now, AnonListBytes: now}, s.err
}

func (s *scripted) Terms(fresh bool) Terms {
	if fresh {
		return s.fresh
	}
	return s.terms
}

func (*scripted) Pids() ([]int, error)       { return nil, nil }
func (*scripted) Stop() error                { return nil }
func (*scripted) Kill(context.Context) error { return nil }
func (*scripted) Linger(time.Duration) bool  { return false }
func (*scripted) Condemned(Overrun)          {}

func (s *scripted) watch() *watch {
	g := Guard{Container: s, Accounting: Smaps, Owner: s, Log: logging.ToTerminal(&s.log)}
	return &watch{Guard: g, meter: meter{s, Smaps, procfs.FS{Root: "/proc"}}}
}

func TestKillNeedsASecondReadingAndFreshTerms(t *testing.T) {
	const over = 2048 * mib
	enforce := Terms{SizeBytes: 512 * mib, Mode: Enforce}
	for name, c := range map[string]struct {
		held  []uint64
		fresh Terms
		kill  bool
	}{
		"over twice":         {[]uint64{over}, enforce, true},
		"over once":          {[]uint64{over, mib}, enforce, false},
		"just resized":       {[]uint64{over}, Terms{SizeBytes: 4096 * mib, Mode: Enforce}, false},
		"within the margin":  {[]uint64{over}, Terms{SizeBytes: 1024 * mib, MarginPercent: 101, Mode: Enforce}, false},
		"just told to watch": {[]uint64{over}, Terms{SizeBytes: 512 * mib, Mode: Observe}, false},
		"of unknown size":    {[]uint64{over}, Terms{Mode: Enforce}, false},
	} {
		w := (&scripted{held: c.held, fresh: c.fresh}).watch()
		if got := w.judge(enforce, w.look(), nil); (got != nil) != c.kill {
			t.Errorf("%s: got %+v", name, got)
		}
	}
}

func TestSmapsMustSayOverTwiceInARow(t *testing.T) {
	terms := Terms{SizeBytes: 512 * mib, Mode: Enforce}
	w := (&scripted{held: []uint64{512*mib + 4096}, fresh: terms}).watch() // too close for the counters to decide
	over, under := &scan{usage: procfs.Usage{AnonBytes: 600 * mib}}, &scan{}
	for i, s := range []*scan{over, under, over, over} {
		w.scanning, w.scanned = nil, time.Now()
		if got := w.judge(terms, w.look(), s); (got != nil) != (i == 3) {
			t.Errorf("scan %d: got %+v", i, got)
		}
	}
}

func TestBlockedSmapsDoesNotHoldUpASureKill(t *testing.T) {
	terms := Terms{SizeBytes: 512 * mib, Mode: Enforce}
	w := (&scripted{held: []uint64{512*mib + 4096, 2048 * mib}, terms: terms, fresh: terms}).watch()
	w.scanning = make(chan scan) // never answers
	if got := w.run(); got == nil || got.Bytes != 2048*mib {
		t.Errorf("got %+v", got)
	}
}

func TestJobThatFinishedBeforeTheKillHasSucceeded(t *testing.T) {
	terms := Terms{SizeBytes: 512 * mib, Mode: Enforce}
	for status, killed := range map[syscall.WaitStatus]bool{0: false, syscall.WaitStatus(syscall.SIGKILL): true} {
		s := &exitsAtKill{scripted{held: []uint64{2048 * mib}, terms: terms, fresh: terms}, status, make(chan syscall.WaitStatus, 1)}
		g := s.watch().Guard
		g.Container = s
		if got := g.Run(s.exit); (got.Overrun != nil) != killed {
			t.Errorf("status %v: got %+v", status, got)
		}
	}
}

type exitsAtKill struct {
	scripted
	status syscall.WaitStatus
	exit   chan syscall.WaitStatus
}

func (s *exitsAtKill) Kill(context.Context) error {
	s.exit <- s.status
	return nil
}

func TestFailedReadingIsSaidOnce(t *testing.T) {
	s := &scripted{held: []uint64{0}, err: errors.New("broken")}
	w := s.watch()
	w.look()
	w.look()
	testenv.Contains(t, s.log.String(), "an overrun may be missed", "broken")
	if strings.Count(s.log.String(), "\n") != 1 {
		t.Errorf("got %q", s.log.String())
	}
}
