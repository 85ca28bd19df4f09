package guard

import (
	"context"
	"time"

	"yarnshim/internal/executor/clock"
)

// usageNotifier is a cgroup whose usage the kernel can watch.
type usageNotifier interface {
	NotifyAtUsage(ctx context.Context, bytes uint64) (crossed <-chan struct{})
}

// threshold has the kernel wake the guard when a container that was quiet reaches its limit. It replaces no reading:
// usage stays the same when page cache makes way for held memory, and the kernel does not check it for its own memory.
type threshold struct {
	bytes   uint64
	crossed <-chan struct{} // nil unless it is set
	cancel  context.CancelFunc
	setAt   time.Duration // by clock.Now
}

// update puts the threshold at the limit. If page cache has taken the usage past that, it goes where the usage would be
// with the limit held beside that cache. Moving it is slow work for the kernel, so that is done once in a SlowTick.
func (t *threshold) update(group usageNotifier, now time.Duration, l rawReading, limit uint64) {
	if l.likely >= limit || limit >= noLimit {
		return
	}
	usage, wanted := l.bounds.UsageBytes, limit
	if usage >= limit {
		wanted = usage + limit - l.likely
	}
	stillValid := t.crossed != nil && usage < t.bytes && t.bytes <= wanted+significantError(limit)
	if stillValid || t.setAt != 0 && now-t.setAt < clock.SlowTick {
		return
	}
	t.clear()
	ctx, cancel := context.WithCancel(context.Background())
	*t = threshold{bytes: wanted, crossed: group.NotifyAtUsage(ctx, wanted), cancel: cancel, setAt: now}
}

func (t *threshold) clear() {
	if t.cancel != nil {
		t.cancel()
	}
	*t = threshold{setAt: t.setAt}
}
