package guard

import (
	"math"
	"time"

	"yarnshim/internal/executor/clock"
	"yarnshim/internal/text/size"
)

// counterChecker measures the held memory of a cgroup, and finds out whether that is over a limit.
// Only the counters can prove an overrun. A scan can rule one out; if it cannot, the kernel is made to reclaim.
type counterChecker struct {
	estimate  estimate
	held      Held
	peak      uint64
	reclaimer reclaimer

	anonBeforeScan uint64       // by the counters
	reusedMost     uint64       // by the last scan
	unconfirmed    *scanFigures // those of the last scan, until a second one confirms them
	// A scan found it over the limit; later ones do not call off the reclaim that this starts.
	scannedOver       bool
	inconclusiveScans int           // scans in a row that could not rule out an overrun
	possiblyOverSince time.Duration // since when an overrun is possible; 0 if it is not
	scans             budget        // in seconds of CPU, for those that only improve the figure
}

func newCounterChecker(group memoryCgroup) *counterChecker {
	return &counterChecker{reclaimer: reclaimer{group: group}, reusedMost: math.MaxUint64}
}

// significantError is the least error in a figure that is worth a scan or a reclaim.
func significantError(held uint64) uint64 { return max(held/25, size.MiB) }

// One scan can miss a process that is forking or exiting, so several in a row come before a reclaim.
const scansBeforeReclaim = 3

// judge takes a reading of the counters, and the scan that ended just before it if there is one.
func (j *counterChecker) judge(b bounds, limit uint64, finished *scan, last lastScan) provenCharge {
	var seen scanFigures
	if finished != nil {
		seen = finished.interpret(b)
		// Some kernels, such as 6.1, leave huge pages with PROT_NONE out of smaps.
		seen.unexplained += size.Subtract(min(b.AnonBytes, j.anonBeforeScan), finished.usage.AnonBytes+CounterLag())
		j.addScan(seen, b, limit, finished.cost)
	} else if last.age > 2*max(10*time.Second, secondPerGiB(limit)) { // a job can make its smaps slow, or block it
		j.reusedMost = math.MaxUint64
	}
	reclaiming := j.reclaimer.running != nil
	left := j.reclaimer.onReading(b)
	if reclaiming && j.reclaimer.running == nil {
		j.scannedOver = false
	}
	if left != nil {
		j.estimate.addUnreclaimed(*left)
		j.inconclusiveScans, j.possiblyOverSince = 0, 0
	}
	j.measure(b)
	j.reclaimer.startOrCancel(b, j.reasonsToReclaim(b, limit))

	switch {
	case b.lowerBound() > limit:
		return byBounds(bounds.lowerBound)
	// A scan agrees, so the excess is not the counters' lag.
	case b.lowerBoundWithLag() > limit && seen.pages+b.charged(b.KernelUnreclaimableBytes) > limit:
		return byBounds(bounds.lowerBoundWithLag)
	case left != nil && left.held(b) > limit:
		return byBounds(left.held)
	}
	return nil
}

func (j *counterChecker) measure(b bounds) Held {
	j.held = j.estimate.update(b)
	j.peak = max(j.peak, j.held.Bytes)
	return j.held
}

func byBounds(charge func(bounds) uint64) provenCharge {
	return func(l rawReading) uint64 {
		if l.bounds == nil {
			return 0
		}
		return charge(*l.bounds)
	}
}

func (j *counterChecker) addScan(seen scanFigures, b bounds, limit uint64, cost time.Duration) {
	j.reusedMost = seen.reusedMost
	j.scannedOver = seen.pages > limit+CounterLag() || j.scannedOver && j.reclaimer.running != nil
	j.inconclusiveScans++
	if j.excess(b, limit) == 0 {
		j.inconclusiveScans = 0
	}
	if b.upperBound() <= limit {
		j.scans.spend(clock.Now(), scanShare, cost.Seconds())
	}
	// A scan is no snapshot, so it takes two to raise the figure by much, or to call for a reclaim.
	figure := max(b.pages, j.estimate.pages)
	switch {
	case j.unconfirmed != nil:
		seen.pages = min(seen.pages, j.unconfirmed.pages)
		seen.unexplained = min(seen.unexplained, j.unconfirmed.unexplained)
		j.unconfirmed = nil
	case seen.pages > figure+significantError(figure),
		min(seen.unexplained, b.lazyMost) > j.estimate.unexplained+significantError(figure):
		j.unconfirmed = &seen
		return
	}
	j.estimate.addScan(seen)
}

// excess is how far the container may be over the limit, going by the last scan.
func (j *counterChecker) excess(b bounds, limit uint64) uint64 {
	most := b.upperBound() - b.uncertainSwap - size.Subtract(b.lazyMost, j.reusedMost)
	return size.Subtract(most, limit+CounterLag())
}

// scanCanRuleOut reports whether lazily freed pages are all that makes an overrun possible.
func scanCanRuleOut(b bounds, limit uint64) bool {
	return b.upperBound()-b.uncertainSwap-b.lazyMost <= limit+CounterLag()
}

// reasonsToReclaim says what a reclaim would be good for now.
func (j *counterChecker) reasonsToReclaim(b bounds, limit uint64) (n reclaimReasons) {
	tolerance := max(significantError(j.peak), b.sizeBytes/100) + CounterLag()
	n.figure = j.held.Bytes+j.estimate.possibleIncrease(b) > j.peak+tolerance && !j.awaitsScan(b, limit)

	n.limit, n.excess = limit, j.excess(b, limit)
	if j.scannedOver {
		n.excess = max(n.excess, 1)
	}
	if n.excess == 0 {
		j.possiblyOverSince = 0
		return n
	}
	if j.possiblyOverSince == 0 {
		j.possiblyOverSince = clock.Now()
	}
	scansAreLate := clock.Now()-j.possiblyOverSince > max(2*time.Second, secondPerGiB(limit))
	n.verdict = j.scannedOver || j.inconclusiveScans >= scansBeforeReclaim || scansAreLate || !scanCanRuleOut(b, limit)
	n.probablyOver = j.held.Bytes > limit
	return n
}

// Scans that only improve the figure get this share of the time, of which some can be saved up.
const (
	scanShare  = 1.0 / 400
	scanCredit = 1.0 // seconds
)

// scanDue spaces the scans, which stall the job's own mmap calls.
func (j *counterChecker) scanDue(b bounds, limit uint64, last lastScan) bool {
	uncertain := b.lazyMost + b.uncertainSwap
	switch {
	case j.unconfirmed != nil:
		return true
	case j.awaitsScan(b, limit):
		return last.age >= max(100*time.Millisecond, 10*last.cost)
	case b.lowerBoundWithLag() > limit || b.upperBound() > limit && scanCanRuleOut(b, limit) && uncertain > 0:
		return last.age >= max(500*time.Millisecond, 20*last.cost,
			min(100*last.cost, max(time.Second, secondPerGiB(limit))))
	case uncertain < significantError(j.held.Bytes) || j.scans.owed(clock.Now(), scanShare) > scanCredit:
		return false
	case b.pages+uncertain+j.held.KernelBytes > j.peak+significantError(j.peak):
		return last.age >= 750*time.Millisecond
	}
	return last.age >= clock.SlowTick
}

func (j *counterChecker) awaitsScan(b bounds, limit uint64) bool {
	return j.excess(b, limit) > 0 && scanCanRuleOut(b, limit) && j.inconclusiveScans < scansBeforeReclaim
}

// needsNextReadingSoon reports whether the next reading should come as soon as any does.
func (j *counterChecker) needsNextReadingSoon(b bounds, limit uint64) bool {
	return j.reclaimer.running != nil || j.awaitsScan(b, limit)
}
