package guard

import (
	"math/rand/v2"
	"testing"

	"yarnshim/internal/text/size"
	"yarnshim/procfs"
)

const mib = 1 << 20

// pages is what a container really has, in bytes. The kernel's counters follow from it.
type pages struct {
	anon, lockedAnon, lazy, reused, trimmedOff uint64
	shmem, lockedShmem                         uint64
	cache, lockedFile                          uint64
	swapped                                    uint64
	foreignLockedShmem                         uint64 // charged to another container
	buffers, names                             uint64 // kernel memory that is held, and that is not
}

func (p pages) counters() Counters {
	c := Counters{
		AnonBytes:        p.anon + p.lockedAnon + p.lazy + p.reused,
		ShmemBytes:       p.shmem + p.lockedShmem,
		FileBytes:        p.cache + p.lockedFile,
		AnonListBytes:    p.anon + p.trimmedOff + p.shmem,
		CacheBytes:       p.cache + p.lazy + p.reused,
		UnevictableBytes: p.lockedAnon + p.lockedShmem + p.lockedFile,
		SwapBytes:        p.swapped,
		SwapOnlyBytes:    p.swapped,
		KernelBytes:      p.buffers + p.names,
	}
	c.UsageBytes = c.AnonListBytes + c.CacheBytes + c.UnevictableBytes + c.KernelBytes
	return c
}

func (p pages) scan() scan {
	return scan{usage: procfs.Usage{
		AnonBytes:             p.anon + p.lockedAnon + p.lazy + p.reused,
		LazyFreeBytes:         p.lazy,
		PrivateLazyFreeBytes:  p.lazy,
		PrivateDirtyAnonBytes: p.anon + p.lockedAnon + p.reused,
		LockedAnonBytes:       p.lockedAnon,
		LockedShmemBytes:      p.lockedShmem + p.foreignLockedShmem,
		LockedFileBytes:       p.lockedFile,
		SwapBytes:             p.swapped,
	}}
}

func (p pages) held(sizeBytes uint64) uint64 {
	user := p.anon + p.lockedAnon + p.reused + p.shmem + p.lockedShmem + p.lockedFile + p.swapped
	return user + size.Subtract(p.buffers, kernelAllowance(sizeBytes))
}

func randomPages(random *rand.Rand) pages {
	n := func() uint64 { return random.Uint64N(1024*mib) * (random.Uint64N(3) / 2) }
	return pages{n(), n(), n(), n(), n(), n(), n(), n(), n(), n(), n(), n(), n()}
}

func TestHeldMemoryLiesBetweenTheBounds(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 20000 {
		p := randomPages(random)
		c := p.counters()
		if random.IntN(2) == 0 { // as on v2
			c.KernelUnreclaimableBytes = p.buffers
		}
		b := newBounds(c, 512*mib)
		if held := p.held(512 * mib); held < b.lowerBoundWithLag() || held > b.upperBound() {
			t.Fatalf("%+v holds %d, but the bounds are %d and %d", p, held, b.lowerBoundWithLag(), b.upperBound())
		}
	}
}

func TestScanNeverClearsAContainerThatIsOver(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for range 20000 {
		p, limit := randomPages(random), random.Uint64N(2048*mib)
		b := newBounds(p.counters(), 512*mib)
		j := counterChecker{reusedMost: p.scan().interpret(b).reusedMost}
		if p.held(512*mib) > limit+CounterLag() && j.excess(b, limit) == 0 {
			t.Fatalf("%+v was cleared under a limit of %d", p, limit)
		}
	}
}

func TestFigureAfterAScanIsExactForPages(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	for range 20000 {
		p := randomPages(random)
		p.buffers = 0
		b := newBounds(p.counters(), 512*mib)
		var j counterChecker
		j.estimate.addScan(p.scan().interpret(b))
		want := Held{Bytes: p.held(512 * mib), SharedBytes: b.ShmemBytes, SwapBytes: p.swapped,
			LockedBytes: p.lockedFile}
		if got := j.measure(b); got != want {
			t.Fatalf("%+v gave %+v, want %+v", p, got, want)
		}
	}
}

// Counters and smaps are read at different times, so they can contradict each other in any way.
func TestNoPartExceedsTheWhole(t *testing.T) {
	random := rand.New(rand.NewPCG(7, 8))
	n := func() uint64 { return random.Uint64N(1<<32) * random.Uint64N(2) }
	var j counterChecker
	for range 20000 {
		c := Counters{
			AnonBytes: n(), ShmemBytes: n(), FileBytes: n(), AnonListBytes: n(), CacheBytes: n(), UnevictableBytes: n(),
			SwapOnlyBytes: n(), SwapCachedBytes: n(), KernelUnreclaimableBytes: n(),
		}
		c.SwapBytes, c.KernelBytes = c.SwapOnlyBytes+n(), c.KernelUnreclaimableBytes+n()
		b := newBounds(c, 512*mib)
		j.estimate.addScan(randomPages(random).scan().interpret(b))
		j.estimate.kernel, j.estimate.unmapped = n(), n()
		h := j.measure(b)
		parts := h.SharedBytes + h.SwapBytes + h.LockedBytes + h.KernelBytes
		if h.Bytes < b.lowerBoundWithLag() || h.Bytes > b.upperBound() || parts > h.Bytes {
			t.Fatalf("%+v gave %+v", c, h)
		}
	}
}

func TestFigureInDoubtfulCases(t *testing.T) {
	type usage = procfs.Usage
	for name, c := range map[string]struct {
		pages pages
		usage usage
		want  uint64
	}{
		"trimmed huge pages beside lazily freed ones": {
			pages{anon: 200, trimmedOff: 600, lazy: 400}, usage{AnonBytes: 600, LazyFreeBytes: 400}, 200},
		"exiting: charged, but with no smaps": {pages{anon: 10, lazy: 990}, usage{}, 10},
		"freed since smaps was read":          {pages{anon: 100}, usage{AnonBytes: 1000}, 100},
		"another container's shared memory": {
			pages{anon: 100, lazy: 500}, usage{AnonBytes: 600, LazyFreeBytes: 500, ShmemBytes: 900}, 100},
		"another container's locked file": {
			pages{anon: 100, cache: 500}, usage{AnonBytes: 100, LockedFileBytes: 900}, 100},
		"ramfs, which no process maps": {pages{anon: 100, lockedFile: 500}, usage{AnonBytes: 100}, 600},
	} {
		b := newBounds(c.pages.counters(), 512*mib)
		var j counterChecker
		j.estimate.addScan(scan{usage: c.usage}.interpret(b))
		if got := j.measure(b).Bytes; got != c.want {
			t.Errorf("%s: %d, want %d", name, got, c.want)
		}
	}
}

// smaps shows a page that only the swap cache keeps as swapped, and the counters show it as in RAM.
func TestSwapCacheCountsOnce(t *testing.T) {
	c := pages{anon: 100, lazy: 500}.counters()
	c.AnonListBytes, c.SwapCachedBytes, c.SwapBytes = 300, 200, 200
	b := newBounds(c, 512*mib)
	var e estimate
	e.addScan(scan{usage: procfs.Usage{AnonBytes: 600, LazyFreeBytes: 500, SwapBytes: 200}}.interpret(b))
	if got := e.update(b); got.Bytes != 300 || got.SwapBytes != 200 {
		t.Errorf("got %+v", got)
	}
}

func TestMappedSwapCacheIsNotTakenForTrimmedHugePages(t *testing.T) {
	c := pages{anon: 100}.counters()
	c.AnonListBytes, c.SwapCachedBytes, c.SwapBytes = 180, 100, 100
	var e estimate
	if b := newBounds(c, 512*mib); e.update(b).Bytes != 100 || e.possibleIncrease(b) != 80 {
		t.Errorf("got %+v, and up to %d more", e.update(b), e.possibleIncrease(b))
	}
}

func TestKernelAllowance(t *testing.T) {
	for sizeMiB, wantMiB := range map[uint64]uint64{256: 84, 800: 84, 2500: 50, 10000: 0} {
		b := newBounds(Counters{KernelBytes: 100 * mib, KernelUnreclaimableBytes: 100 * mib}, sizeMiB*mib)
		if b.lowerBoundWithLag() != wantMiB*mib {
			t.Errorf("in %d MiB, 100 MiB of kernel memory is charged as %d bytes", sizeMiB, b.lowerBoundWithLag())
		}
	}
}
