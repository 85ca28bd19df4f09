package guard

import (
	"os"
	"path/filepath"
	"runtime"
	"sync"

	"yarnshim/internal/text/size"
)

// bounds is what one reading of a cgroup's counters says about held memory. docs/memory.md has the reasoning.
type bounds struct {
	Counters
	sizeBytes uint64
	allowance uint64 // kernel memory that is not charged

	// pages is the anonymous, shared, locked and swapped memory that is certainly held.
	pages uint64
	// The kernel keeps lazily freed pages on its file lists even after the job has used them again.
	lazyLeast, lazyMost uint64
	// unmapped is anonymous memory that no process maps: the rest of a trimmed huge page, which reclaim frees,
	// or a page that a pipe or the swap cache keeps.
	unmapped uint64
	// uncertainSwap is swap that may be a copy of pages in RAM, on kernels that do not say.
	uncertainSwap uint64
}

// kernelAllowance lets a job that fits narrowly by its own memory still fit with its page tables and stacks.
func kernelAllowance(sizeBytes uint64) uint64 { return max(16*size.MiB, sizeBytes/50) }

func newBounds(c Counters, sizeBytes uint64) bounds {
	// Both sums leave out the file lists. The first is too high by cache that is not yet on a list, and the
	// second by unmapped pages.
	byKind := size.Subtract(c.AnonBytes+c.ShmemBytes+c.FileBytes, c.CacheBytes)
	byList := c.AnonListBytes + c.UnevictableBytes
	b := bounds{
		Counters:  c,
		sizeBytes: sizeBytes,
		allowance: kernelAllowance(sizeBytes),
		pages:     min(byKind, byList) + c.SwapOnlyBytes,
		lazyLeast: size.Subtract(c.CacheBytes, c.FileBytes),
		unmapped:  size.Subtract(byList, byKind),
	}
	b.lazyMost = b.maxLazyFree(0)
	b.uncertainSwap = size.Subtract(c.SwapBytes, c.SwapOnlyBytes+c.SwapCachedBytes)
	return b
}

// maxLazyFree is the most that can be lazily freed, given locked memory that is known to be no file's.
// The counters cannot tell locked anonymous memory from a locked file beside as much lazily freed memory.
func (b bounds) maxLazyFree(lockedElsewhere uint64) uint64 {
	lockedFiles := min(size.Subtract(b.UnevictableBytes, lockedElsewhere), b.FileBytes)
	return size.Subtract(b.CacheBytes+lockedFiles, b.FileBytes)
}

// charged is the part of some kernel memory that counts as held.
func (b bounds) charged(kernel uint64) uint64 { return size.Subtract(kernel, b.allowance) }

// lowerBoundWithLag is the lower bound, but for the counters' lag.
func (b bounds) lowerBoundWithLag() uint64 { return b.pages + b.charged(b.KernelUnreclaimableBytes) }

// lowerBound is the lower bound.
func (b bounds) lowerBound() uint64 { return size.Subtract(b.lowerBoundWithLag(), CounterLag()) }

// upperBound is the upper bound.
func (b bounds) upperBound() uint64 {
	return b.pages + b.lazyMost + b.unmapped + b.uncertainSwap + b.charged(b.KernelBytes)
}

// cacheOverhead is the most kernel memory that the page cache's own indexes and buffer heads can take.
func (b bounds) cacheOverhead() uint64 { return b.evictableCache() / 32 }

func (b bounds) evictableCache() uint64 { return min(b.FileBytes, b.CacheBytes) }

// CounterLag is how far a counter can be from the truth: the kernel adds up a batch of pages on each CPU first.
func CounterLag() uint64 { return lagOfAllCPUs() }

// The job may run on CPUs that this process may not.
var lagOfAllCPUs = sync.OnceValue(func() uint64 {
	const batchPages = 64
	cpus, _ := filepath.Glob("/sys/devices/system/cpu/cpu[0-9]*") // only a bad pattern fails
	return uint64(max(len(cpus), runtime.NumCPU()) * batchPages * os.Getpagesize())
})
