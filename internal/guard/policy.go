package guard

import (
	"time"

	"yarnshim/cgroup"
	"yarnshim/internal/clock"
	"yarnshim/procfs"
)

// look is what a cheap reading says about a container's charge. docs/memory.md has the reasoning.
type look struct {
	sure   uint64 // it is at least this
	likely uint64
	most   uint64 // it is at most this; only smaps can decide between sure and most

	counters  *cgroup.Counters // nil if the bounds come from the processes
	processes int              // how many had to be read for that
}

// counterLagPerCPU is how far the kernel lets a counter drift on each CPU before it adds it up.
const counterLagPerCPU = 256 << 10

func lookAtCounters(c cgroup.Counters, cpus int) look {
	most := c.AnonBytes + c.ShmemBytes + c.SwapBytes
	listed := listedBytes(c)
	return look{
		sure:     listed - min(listed, uint64(cpus)*counterLagPerCPU),
		likely:   min(most, listed+c.UnevictableBytes),
		most:     most,
		counters: &c,
	}
}

// listedBytes leaves out lazily freed pages, even those that have been used again since.
func listedBytes(c cgroup.Counters) uint64 {
	return min(c.AnonBytes+c.ShmemBytes+c.SwapBytes, c.AnonListBytes+c.SwapOnlyBytes)
}

// charge decides a doubtful case, from smaps and a look that was taken after it.
func (l look) charge(a Accounting, u procfs.Usage) uint64 {
	if l.counters == nil {
		return min(l.most, a.charge(u))
	}
	// Build up from smaps, and never down from the counter: a process that is exiting is still charged,
	// but has no smaps to show that its pages were lazily freed.
	c := *l.counters
	seen := min(l.most, u.AnonBytes+max(u.ShmemBytes, c.ShmemBytes)+max(u.SwapBytes, c.SwapOnlyBytes))
	freed := min(u.LazyFreeBytes, l.most-listedBytes(c), seen)
	return max(l.sure, seen-freed)
}

const (
	shortestPause = 50 * time.Millisecond
	quietPause    = clock.Beat // what it slows to, however near the limit, while nothing grows
	longestPause  = time.Second

	fastestGrowth = 8 << 30   // bytes a second
	growthNoise   = 512 << 10 // a smaller rise between two looks is no growth

	pausePerProcess = 500 * time.Microsecond // when every process is read, this keeps it to a few percent of a core
	crowdedPause    = 5 * time.Second
)

// pacer spaces the looks.
type pacer struct {
	quiet time.Duration
	last  uint64
}

// pause is how long the container cannot, or probably will not, need to pass its limit.
func (p *pacer) pause(l look, limit uint64) time.Duration {
	p.quiet = min(p.quiet+shortestPause/2, quietPause)
	if l.likely > p.last+growthNoise || p.quiet < shortestPause {
		p.quiet = shortestPause
	}
	p.last = l.likely
	seconds := float64(limit-min(limit, l.likely)) / fastestGrowth
	safe := time.Duration(min(seconds, longestPause.Seconds()) * float64(time.Second))
	return max(safe, p.quiet, min(time.Duration(l.processes)*pausePerProcess, crowdedPause))
}

// scanGap is the least time between two readings of smaps, which stall the job's own mmap calls.
// A job can make a reading dear with countless mappings. So it is spared for no longer than one of
// its size could need: a second for each GiB, which is a hundred times the cost of reading that much.
func scanGap(lastCost time.Duration, limit uint64, likelyOver bool) time.Duration {
	gap := max(time.Second, 10*lastCost)
	if likelyOver {
		return gap
	}
	return max(gap, min(100*lastCost, time.Duration(max(10, limit>>30))*time.Second))
}
