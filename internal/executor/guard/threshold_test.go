package guard

import (
	"context"
	"testing"
	"time"

	"yarnshim/internal/executor/clock"
)

// notifying is a cgroup that notes each threshold that it is asked to watch.
type notifying struct {
	*scripted
	refuses bool
	asked   []uint64
	ended   []context.Context
	crossed chan struct{}
}

func (n *notifying) NotifyAtUsage(ctx context.Context, bytes uint64) (watching, crossed <-chan struct{}) {
	n.asked, n.ended, n.crossed = append(n.asked, bytes), append(n.ended, ctx), make(chan struct{})
	if n.refuses {
		return nil, nil
	}
	return n.OnEnded(), n.crossed
}

func readingOf(c Counters) rawReading {
	b := newBounds(c, 512*mib)
	return rawReading{bounds: &b, likely: b.upperBound() - b.lazyMost}
}

func heldAndCache(held, cache uint64) Counters {
	return Counters{AnonBytes: held, AnonListBytes: held, FileBytes: cache, CacheBytes: cache, UsageBytes: held + cache}
}

func TestReadingsSlowDownOnlyWhereTheThresholdComesBeforeAnOverrun(t *testing.T) {
	swapping := heldAndCache(100*mib, 0)
	swapping.SwapBytes = mib
	for name, c := range map[string]struct {
		counters  Counters
		refuses   bool
		threshold uint64
		interval  time.Duration
	}{
		"far from the limit":   {heldAndCache(100*mib, 0), false, 104 * mib, longestInterval},
		"near the limit":       {heldAndCache(505*mib, 0), false, 512 * mib, quietInterval},
		"cache past the limit": {heldAndCache(505*mib, 100*mib), false, 612 * mib, quietInterval},
		"with swap":            {swapping, false, 104*mib + mib/25, quietInterval},
		"on cgroup v2":         {heldAndCache(100*mib, 0), true, 104 * mib, quietInterval},
	} {
		group := &notifying{scripted: new(scripted), refuses: c.refuses}
		w := group.watch()
		w.Container = group
		var interval time.Duration
		for range 20 {
			interval = w.nextInterval(Limits{SizeBytes: 512 * mib}, readingOf(c.counters))
		}
		if interval != c.interval || len(group.asked) == 0 || group.asked[0] != c.threshold {
			t.Errorf("%s: a reading every %v, with the thresholds %d", name, interval, group.asked)
		}
	}
}

func TestThresholdFollowsUsageAndLimitButSeldom(t *testing.T) {
	group, now := &notifying{scripted: new(scripted)}, time.Hour
	var th threshold
	for _, step := range []struct {
		name        string
		after       time.Duration
		held, limit uint64
		asked       int
		precedes    bool
	}{
		{"first", 0, 500 * mib, 1024 * mib, 1, true},
		{"much the same", time.Minute, 498 * mib, 1024 * mib, 1, true},
		{"shrunk", time.Minute, 100 * mib, 1024 * mib, 2, true},
		{"a loan is recalled", time.Second, 100 * mib, 102 * mib, 2, false},
		{"a while later", clock.SlowTick, 100 * mib, 102 * mib, 3, true},
		{"passed in kernel memory", time.Second, 103 * mib, 512 * mib, 3, false},
	} {
		now += step.after
		l := readingOf(heldAndCache(step.held, 0))
		th.follow(group, now, l, step.limit)
		if precedes := th.precedesOverrun(*l.bounds, step.limit); len(group.asked) != step.asked || precedes != step.precedes {
			t.Errorf("%s: asked for %d, and precedes an overrun: %t", step.name, group.asked, precedes)
		}
	}
	if group.ended[1].Err() == nil || group.ended[2].Err() != nil {
		t.Error("the kernel must watch the last threshold, and no earlier one")
	}
}

func TestCrossingWakesTheGuardAndTheNextReadingComesSoon(t *testing.T) {
	group, limits := &notifying{scripted: new(scripted)}, Limits{SizeBytes: 512 * mib}
	w := group.watch()
	w.Container = group
	for range 20 {
		w.nextInterval(limits, readingOf(heldAndCache(505*mib, 0)))
	}
	close(group.crossed)
	alarm := clock.NewAlarm() // never set
	defer alarm.Close()
	w.wait(alarm)
	if got := w.nextInterval(limits, readingOf(heldAndCache(505*mib, 7*mib))); got != crossingInterval {
		t.Errorf("the next reading comes after %v", got)
	}
}
