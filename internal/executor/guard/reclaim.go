package guard

import (
	"context"
	"errors"
	"math"
	"time"

	"yarnshim/internal/executor/clock"
	"yarnshim/internal/text/size"
)

// A reclaim is several passes with a pause after each. The kernel frees slab some time after a pass, and the
// pauses show how much the job itself adds between two passes.
const (
	reclaimPasses = 3
	passPause     = 100 * time.Millisecond
)

// reclaim has the kernel take back all that it can while the job runs on, and notes what is left.
type reclaim struct {
	group      memoryCgroup
	ctx        context.Context
	cancel     func()
	forVerdict bool

	pass      <-chan error // nil between passes
	passes    int          // that have ended
	passEnded time.Duration
	failure   error

	cacheBefore, leastCache uint64
	// These follow the counters from the start of the second pass.
	pagesAndLazy, unmapped, kernel lowWaterMark
}

func startReclaim(group memoryCgroup, b bounds, forVerdict bool) *reclaim {
	r := &reclaim{group: group, forVerdict: forVerdict, cacheBefore: b.evictableCache(), leastCache: math.MaxUint64}
	// A job can make reclaimable memory as fast as the kernel takes it, and a pass then never ends.
	r.ctx, r.cancel = context.WithTimeout(context.Background(), 10*time.Second+2*secondPerGiB(b.UsageBytes))
	r.startPass()
	return r
}

func (r *reclaim) startPass() {
	ended := make(chan error, 1)
	r.pass = ended
	go func() { ended <- r.group.Reclaim(r.ctx) }()
}

func (r *reclaim) endPass(err error) {
	r.pass, r.passEnded = nil, clock.Now()
	r.passes++
	if err != nil && !errors.Is(err, r.ctx.Err()) {
		r.failure = err
	}
	if err != nil {
		r.cancel()
	}
}

// onReading takes a reading. A reclaim that was cut short is over with nothing left to show.
func (r *reclaim) onReading(b bounds) (left *unreclaimed, over bool) {
	r.leastCache = min(r.leastCache, b.evictableCache())
	paused := r.pass == nil && clock.Now()-r.passEnded >= passPause
	if r.passes > 1 || r.passes == 1 && (paused || r.pass != nil) {
		r.pagesAndLazy.add(b.pages + b.lazyLeast)
		r.unmapped.add(b.unmapped)
		r.kernel.add(size.Subtract(b.KernelBytes, b.cacheOverhead()))
	}
	switch {
	case r.pass == nil && r.ctx.Err() != nil:
		return nil, true
	case !paused:
		return nil, false
	case r.passes < reclaimPasses:
		r.startPass()
		return nil, false
	}
	r.cancel()
	return &unreclaimed{r.pagesAndLazy.settled(), r.unmapped.settled(), r.kernel.settled(), r.kernel.largestFall}, true
}

func (r *reclaim) dropped() uint64 { return size.Subtract(r.cacheBefore, r.leastCache) }

// lowWaterMark follows a counter, to find the level that reclaim does not bring it below.
type lowWaterMark struct {
	lowest, highest, largestFall uint64
	started                      bool
}

func (f *lowWaterMark) add(value uint64) {
	if !f.started {
		*f = lowWaterMark{lowest: value, highest: value, started: true}
	}
	f.lowest, f.highest = min(f.lowest, value), max(f.highest, value)
	f.largestFall = max(f.largestFall, f.highest-value)
}

// settled leaves a wide margin for a counter that was still falling, or that the job kept refilling: it may
// have been lower between two readings.
func (f lowWaterMark) settled() uint64 { return size.Subtract(f.lowest, 4*f.largestFall) }

// settledAcross needs less of a margin, having the floors of several reclaims. Otherwise buffers that come and go
// would hide four times as much that stays.
func settledAcross(floors []lowWaterMark) uint64 {
	lowest, largestFall := uint64(math.MaxUint64), uint64(0)
	for _, f := range floors {
		lowest, largestFall = min(lowest, f.lowest), max(largestFall, f.largestFall)
	}
	return size.Subtract(lowest, largestFall)
}

// unreclaimed is what the kernel could not reclaim.
type unreclaimed struct {
	pagesAndLazy, unmapped, kernel uint64
	kernelFall                     uint64 // by which kernel has been lowered at least once
}

// held is how much of it the container certainly still holds at a later reading.
func (r unreclaimed) held(b bounds) uint64 {
	pages := max(b.pages, min(r.pagesAndLazy, b.pages+b.lazyLeast))
	kernel := max(b.KernelUnreclaimableBytes, min(r.kernel, b.KernelBytes))
	byStat := pages + min(r.unmapped, b.unmapped) + b.charged(kernel)
	// Unlike memory.stat, the group's usage is never out of date.
	byUsage := size.Subtract(b.UsageBytes+b.SwapOnlyBytes, b.evictableCache()+min(b.KernelBytes, b.allowance))
	return size.Subtract(min(byStat, byUsage), CounterLag())
}
