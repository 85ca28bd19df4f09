package guard

import (
	"context"
	"time"

	"yarnshim/internal/executor/clock"
	"yarnshim/internal/text/size"
)

// usageNotifier is a cgroup whose usage the kernel can watch.
type usageNotifier interface {
	NotifyAtUsage(ctx context.Context, bytes uint64) (watching, crossed <-chan struct{})
}

// threshold has the kernel wake the guard as soon as a quiet container starts to grow. It cannot replace readings:
// usage stays the same when page cache makes way for held memory, and the kernel does not check it for its own memory.
type threshold struct {
	bytes             uint64
	watching, crossed <-chan struct{} // nil unless it is set
	cancel            context.CancelFunc
	setAt             time.Duration // by clock.Now
}

// follow keeps the threshold above the usage by as much as is worth recording, or by less if the limit is nearer.
// Moving it is slow work for the kernel, so that is done at most once in a SlowTick.
func (t *threshold) follow(group usageNotifier, now time.Duration, l rawReading, limit uint64) {
	usage := l.bounds.UsageBytes
	room := significantError(l.likely)
	if usage < limit {
		room = min(room, limit-usage)
	} else if l.likely < limit {
		room = min(room, limit-l.likely)
	}
	suits := t.crossed != nil && usage < t.bytes && t.bytes <= usage+2*room && (t.bytes <= limit || usage >= limit)
	if suits || t.setAt != 0 && now-t.setAt < clock.SlowTick {
		return
	}
	t.clear()
	ctx, cancel := context.WithCancel(context.Background())
	t.bytes, t.cancel, t.setAt = usage+room, cancel, now
	t.watching, t.crossed = group.NotifyAtUsage(ctx, t.bytes)
}

// roomForKernelMemory is how far from its limit a container must be for the threshold to slow its readings. Nearer
// than that, buffers or page tables could take it over between two of them.
const roomForKernelMemory = 256 * size.MiB

// allowsLongestInterval reports whether the guard can count on being woken before an overrun.
func (t *threshold) allowsLongestInterval(b bounds, limit uint64) bool {
	return t.precedesOverrun(b, limit) && b.UsageBytes+roomForKernelMemory <= limit &&
		b.lazyMost < significantError(b.pages)
}

// precedesOverrun reports whether the job's own pages cannot pass the limit without crossing the threshold.
func (t *threshold) precedesOverrun(b bounds, limit uint64) bool {
	select {
	case <-t.watching:
		return b.UsageBytes < t.bytes && t.bytes <= limit && b.SwapBytes == 0
	default:
		return false
	}
}

func (t *threshold) clear() {
	if t.cancel != nil {
		t.cancel()
	}
	*t = threshold{setAt: t.setAt}
}
