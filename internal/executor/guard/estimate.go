package guard

import "yarnshim/internal/text/size"

// Held is a container's held memory, and those parts of it that the kernel's counters show.
type Held struct {
	Bytes       uint64
	SharedBytes uint64
	SwapBytes   uint64
	LockedBytes uint64 // locked pages of files, and ramfs
	KernelBytes uint64 // beyond the allowance
}

// estimate keeps what scans and reclaims have found, so that each reading of the counters gives a figure
// between its bounds. A finding only ever falls until it is made again.
type estimate struct {
	pages, locked, swapCache uint64 // by the last scan
	kernel, unmapped         uint64 // what the last reclaim left

	// Any fall in kernel memory since then may have been the held part, with cached names growing in its place.
	kernelSince lowWaterMark
	kernelFall  uint64 // what has been taken off for that

	// What the last scan could not explain, and how much of that a reclaim has been tried on.
	unexplained, reclaimedFrom uint64
}

// addScan takes findings that need no second scan.
func (e *estimate) addScan(seen scanFigures) {
	e.pages, e.locked, e.swapCache, e.unexplained = seen.pages, seen.locked, seen.swapCache, seen.unexplained
	e.reclaimedFrom = min(e.reclaimedFrom, e.unexplained)
}

func (e *estimate) addUnreclaimed(left unreclaimed) {
	e.kernel, e.unmapped, e.reclaimedFrom = left.kernel, left.unmapped, e.unexplained
	e.kernelSince, e.kernelFall = lowWaterMark{}, left.kernelFall
}

// possibleIncrease is how much a reclaim could add to the figure.
func (e *estimate) possibleIncrease(b bounds) uint64 {
	// Where the kernel itemizes its memory, reclaimable slab is held only beside slab of the other kind.
	kernel := b.KernelBytes
	if b.KernelUnreclaimableBytes > 0 {
		kernel = min(kernel, 5*b.KernelUnreclaimableBytes)
	}
	kernel = size.Subtract(kernel, max(e.kernel, b.KernelUnreclaimableBytes, b.allowance, b.cacheOverhead()))
	unmapped := size.Subtract(b.unmapped, max(e.unmapped, e.unmappedSwapCache(b)))
	unexplained := min(e.unexplained-e.reclaimedFrom, size.Subtract(b.pages+b.lazyMost, max(b.pages, e.pages)))
	return kernel + unmapped + unexplained
}

// unmappedSwapCache is the least of the swap cache that no process maps. Until a reclaim, other unmapped pages may be
// the rest of trimmed huge pages, beside swap cache that is mapped and so counted already.
func (e *estimate) unmappedSwapCache(b bounds) uint64 {
	beyondMapped := size.Subtract(b.SwapCachedBytes, b.AnonBytes+b.ShmemBytes)
	return min(b.unmapped, b.SwapCachedBytes, max(e.unmapped, e.swapCache, beyondMapped))
}

// update lowers the findings to what the counters now allow, and returns the figure.
func (e *estimate) update(b bounds) Held {
	e.pages = min(e.pages, b.pages+b.lazyMost+b.uncertainSwap)
	e.locked = min(e.locked, b.UnevictableBytes, b.FileBytes)
	e.kernelSince.add(b.KernelBytes)
	e.kernel = min(size.Subtract(e.kernel, size.Subtract(e.kernelSince.largestFall, e.kernelFall)), b.KernelBytes)
	e.kernelFall = max(e.kernelFall, e.kernelSince.largestFall)
	e.unmapped, e.swapCache = min(e.unmapped, b.unmapped), min(e.swapCache, b.unmapped)

	swapCache := e.unmappedSwapCache(b)
	h := Held{
		SharedBytes: min(b.ShmemBytes, b.pages),
		SwapBytes:   b.SwapOnlyBytes + swapCache,
		KernelBytes: b.charged(max(e.kernel, b.KernelUnreclaimableBytes)) + size.Subtract(e.unmapped, swapCache),
	}
	h.Bytes = max(b.pages, e.pages) + swapCache + h.KernelBytes
	h.SharedBytes = min(h.SharedBytes, h.Bytes-h.KernelBytes-h.SwapBytes)
	h.LockedBytes = min(max(e.locked, lockedFiles(b, 0, b.AnonBytes)), h.Bytes-h.KernelBytes-h.SwapBytes-h.SharedBytes)
	return h
}

// lockedFiles is the least that locked files and ramfs hold, given some lazily freed memory and the most
// anonymous memory that can be locked.
func lockedFiles(b bounds, lazy, lockedAnon uint64) uint64 {
	offTheLists := size.Subtract(b.FileBytes+lazy, b.CacheBytes)
	unexplained := size.Subtract(b.UnevictableBytes, lockedAnon+b.ShmemBytes)
	return min(max(offTheLists, unexplained), b.UnevictableBytes, b.FileBytes)
}

// scanFigures is what a scan says of a container, read together with the counters.
type scanFigures struct {
	pages, locked uint64 // the least
	swapCache     uint64 // the least of it that is unmapped
	unexplained   uint64 // what may be held beyond that, which only a reclaim can tell
	reusedMost    uint64 // the most of the lazily freed memory that can be in use again
}

// interpret builds the figure up from smaps, and never down from a counter: a process that is exiting is
// still charged, but has no smaps to show that its pages were lazily freed. Shared memory comes from the
// counter, since a process can map another container's.
func (s scan) interpret(b bounds) scanFigures {
	u := s.usage
	anon := max(u.AnonBytes-u.LazyFreeBytes, u.PrivateDirtyAnonBytes+s.mostSharedDirty)
	// update adds the swap cache.
	swap := b.SwapOnlyBytes + min(size.Subtract(u.SwapBytes, b.SwapOnlyBytes), b.uncertainSwap)
	// What was not seen may be locked too.
	lockedAnon := u.LockedAnonBytes + size.Subtract(b.AnonBytes, u.AnonBytes)
	locked := max(lockedFiles(b, u.LazyFreeBytes, lockedAnon), u.LockedFileBytes)
	locked = min(locked, size.Subtract(b.UnevictableBytes, u.LockedAnonBytes), b.FileBytes)
	pages := min(anon+b.ShmemBytes+locked+swap, b.pages+b.lazyMost+b.uncertainSwap)

	// A lazily freed page that is shared may be in use by another process, so only private ones are taken off.
	lockedShmem := min(u.LockedShmemBytes, b.ShmemBytes)
	reusedMost := size.Subtract(b.maxLazyFree(u.LockedAnonBytes+lockedShmem), u.PrivateLazyFreeBytes)

	// Locked memory that smaps does not show is ramfs, or else shared memory under SHM_LOCK.
	unexplained := size.Subtract(b.UnevictableBytes, u.LockedAnonBytes+lockedShmem+locked)
	// A page that one process shows as lazily freed may be in use by another that shares it.
	unexplained += size.Subtract(u.LazyFreeBytes, u.PrivateLazyFreeBytes)
	return scanFigures{
		pages:       pages,
		locked:      locked,
		swapCache:   size.Subtract(u.SwapBytes, b.SwapOnlyBytes),
		unexplained: unexplained,
		// The locked shared memory may still be another container's.
		reusedMost: max(reusedMost, size.Subtract(pages, b.pages)),
	}
}
