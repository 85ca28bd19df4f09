package guard

import (
	"context"
	"slices"
	"testing"
	"time"

	"yarnshim/internal/executor/clock"
)

// notifying is a cgroup that notes each threshold that it is asked to watch.
type notifying struct {
	*scripted
	asked   []uint64
	ended   []context.Context
	crossed chan struct{}
}

func (n *notifying) NotifyAtUsage(ctx context.Context, bytes uint64) <-chan struct{} {
	n.asked, n.ended, n.crossed = append(n.asked, bytes), append(n.ended, ctx), make(chan struct{})
	return n.crossed
}

func readingOf(c Counters) rawReading {
	b := newBounds(c, 512*mib)
	return rawReading{bounds: &b, likely: b.upperBound() - b.lazyMost}
}

func heldAndCache(held, cache uint64) Counters {
	return Counters{AnonBytes: held, AnonListBytes: held, FileBytes: cache, CacheBytes: cache, UsageBytes: held + cache}
}

// Kernel memory crosses no threshold, and nor does a peak that takes the place of page cache.
func TestThresholdReplacesNoReading(t *testing.T) {
	group := &notifying{scripted: new(scripted)}
	w := group.watch()
	w.Container = group
	var interval time.Duration
	for range 20 {
		interval = w.nextInterval(Limits{SizeBytes: 512 * mib}, readingOf(heldAndCache(20*mib, 0)))
	}
	if interval != quietInterval || !slices.Equal(group.asked, []uint64{512 * mib}) {
		t.Errorf("a reading every %v, with the thresholds %d", interval, group.asked)
	}
}

func TestThresholdFollowsTheLimitAndTheCacheButSeldom(t *testing.T) {
	group, now := &notifying{scripted: new(scripted)}, time.Hour
	var th threshold
	for _, step := range []struct {
		name                     string
		after                    time.Duration
		held, cache, limit, want uint64
	}{
		{"first", 0, 500, 0, 1024, 1024},
		{"shrunk", time.Minute, 100, 200, 1024, 1024},
		{"cache past the limit", time.Minute, 100, 2000, 1024, 3024},
		{"a little less cache", time.Minute, 100, 1990, 1024, 3024},
		{"much less cache", time.Minute, 100, 1500, 1024, 2524},
		{"a loan is recalled at once", time.Second, 100, 1500, 512, 2524},
		{"a while later", clock.SlowTick, 100, 1500, 512, 2012},
		{"over the limit, but observed", time.Minute, 600, 1500, 512, 2012},
	} {
		now += step.after
		th.update(group, now, readingOf(heldAndCache(step.held*mib, step.cache*mib)), step.limit*mib)
		if th.bytes != step.want*mib {
			t.Errorf("%s: it is at %d MiB, not %d", step.name, th.bytes/mib, step.want)
		}
	}
	if len(group.ended) != 4 || group.ended[2].Err() == nil || group.ended[3].Err() != nil {
		t.Errorf("the kernel must watch the last of 4 thresholds, and no earlier one of %d", group.asked)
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
