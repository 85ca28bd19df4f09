package guard

import (
	"syscall"
	"time"

	"yarnshim/internal/executor/clock"
	"yarnshim/internal/text/size"
)

// watch is the enforcement loop's state.
type watch struct {
	Guard
	meter     meter
	interval  readingInterval
	threshold threshold
	woken     bool            // by the threshold, for this reading
	counters  *counterChecker // nil without a cgroup; under Hadoop's formulas it only measures
	smaps     *smapsChecker   // nil where the counters decide

	exit   <-chan syscall.WaitStatus
	leader syscall.WaitStatus
	exited time.Time

	last   rawReading    // of the loop
	lastAt time.Duration // by clock.Now

	scanning <-chan scan // nil between scans
	scanned  time.Time
	scanCost time.Duration

	wouldKillAt time.Time // when an overrun was last let pass because of the mode
	warned      bool
}

// lastScan is what decides when the next scan may come.
type lastScan struct{ age, cost time.Duration }

// provenCharge gives the charge that some evidence still proves at a later reading.
type provenCharge func(rawReading) uint64

func newWatch(g Guard, exit <-chan syscall.WaitStatus) *watch {
	w := &watch{Guard: g, meter: meter{g.Container, g.Accounting}, exit: exit}
	if group, ok := g.Container.(memoryCgroup); ok {
		w.counters = newCounterChecker(group)
	}
	if !w.meter.byCounters() {
		w.smaps = &smapsChecker{accounting: g.Accounting}
	}
	return w
}

// run returns when the container is over its limit, or has ended.
func (w *watch) run() *Overrun {
	alarm := clock.NewAlarm()
	defer alarm.Close()
	defer w.threshold.clear()
	alarm.Set(0)
	for {
		finished := w.wait(alarm)
		ended := w.ended()
		limits := w.Owner.Limits(ended)
		if limits.KernelKilledAtBytes > 0 {
			return &Overrun{Limits: limits, Accounting: w.Accounting, Bytes: limits.KernelKilledAtBytes, ByKernel: true}
		}
		if finished == nil && !ended && w.isIdle(limits) {
			alarm.Set(w.nextInterval(limits, w.last))
			continue
		}
		l := w.read(limits)
		w.last, w.lastAt = l, clock.Now()
		if ended {
			return w.lastVerdict(limits, l)
		}
		if overrun := w.judge(limits, l, finished); overrun != nil {
			return overrun
		}
		w.notifyReading(limits, l)
		alarm.Set(w.nextInterval(limits, l))
	}
}

// isIdle reports whether a full reading can be left out, because the cgroup's usage is under the limit and exactly as
// it was at a recent one. Pages can change their kind at the same usage, but cannot then add up to an overrun.
func (w *watch) isIdle(limits Limits) bool {
	b := w.last.bounds
	group, ok := w.Container.(interface{ UsageBytes() (uint64, error) })
	period := clock.SlowTick
	if w.SpareBytes != nil { // the node's policy wants figures more often
		period = longestInterval
	}
	if !ok || b == nil || w.smaps != nil || clock.Now()/period != w.lastAt/period {
		return false
	}
	if b.UsageBytes >= limits.LimitBytes() || b.SwapBytes > 0 || b.lazyMost >= significantError(b.pages) ||
		w.counters.reclaimer.running != nil {
		return false
	}
	usage, err := group.UsageBytes()
	return err == nil && usage == b.UsageBytes
}

// wait returns when the next reading is due, with the scan that has ended if there is one.
func (w *watch) wait(alarm *clock.Alarm) *scan {
	var passEnded <-chan error
	if w.counters != nil {
		passEnded = w.counters.reclaimer.passEnded()
	}
	w.woken = false
	select {
	case <-alarm.C:
	case <-w.threshold.crossed:
		w.threshold.clear()
		w.woken = true
	case s := <-w.scanning:
		w.scanning, w.scanned, w.scanCost = nil, time.Now(), s.cost
		w.warnOnce(s.err)
		return &s
	case err := <-passEnded:
		w.counters.reclaimer.running.endPass(err)
		w.warnOnce(w.counters.reclaimer.running.failure)
	case w.leader = <-w.exit:
		w.exited, w.exit = time.Now(), nil
	}
	return nil
}

func (w *watch) nextInterval(limits Limits, l rawReading) time.Duration {
	now, limit := clock.Now(), limits.LimitBytes()
	interval := w.interval.next(now, l, limit)
	if w.woken { // it has only just begun to grow, so its rate is not known yet
		interval = min(interval, max(crossingInterval, timeToGrow(size.Subtract(limit, l.likely))))
	}
	if group, ok := w.Container.(usageNotifier); ok && w.smaps == nil && l.bounds != nil && w.interval.isQuiet() {
		w.threshold.update(group, now, l, limit)
	}
	if w.SpareBytes != nil {
		interval = min(interval, max(shortestInterval, timeToGrow(w.SpareBytes())))
	}
	switch {
	case l.bounds != nil && w.counters.needsNextReadingSoon(*l.bounds, w.limitOnHeld(limits)):
		return min(interval, max(shortestInterval, time.Duration(l.processes)*intervalPerProcess))
	case !w.exited.IsZero():
		return min(interval, quietInterval)
	}
	return interval
}

func (w *watch) ended() bool {
	if w.exited.IsZero() {
		return false
	}
	pids, err := w.Container.Pids()
	return err == nil && len(pids) == 0 || !w.Owner.MayOutliveLeader(time.Since(w.exited))
}

func (w *watch) read(limits Limits) rawReading {
	l, err := w.meter.read(limits.SizeBytes)
	w.warnOnce(err)
	return l
}

// warnOnce logs the first failed reading. What could not be read never counts against the job.
func (w *watch) warnOnce(err error) {
	if err != nil && !w.warned {
		w.warned = true
		w.Log.Warn("cannot measure all of the memory, so an overrun may be missed", "error", err)
	}
}

// limit is what the container is judged against. An observed one is found to be over only once.
func (w *watch) limit(limits Limits) uint64 {
	if limits.Mode != Enforce && !w.wouldKillAt.IsZero() {
		return noLimit
	}
	return limits.LimitBytes()
}

func (w *watch) limitOnHeld(limits Limits) uint64 {
	if w.smaps != nil {
		return noLimit
	}
	return w.limit(limits)
}

// judge takes a reading, and the scan that ended just before it if there is one.
func (w *watch) judge(limits Limits, l rawReading, finished *scan) *Overrun {
	if w.limit(limits) == noLimit && l.most > limits.LimitBytes() && time.Since(w.wouldKillAt) >= time.Second {
		limits, w.wouldKillAt = w.Owner.Limits(true), time.Now() // it may have been set to enforce since
	}
	var evidence provenCharge
	scanDue, last := false, lastScan{clock.Since(w.scanned), w.scanCost}
	if l.bounds != nil {
		evidence = w.counters.judge(*l.bounds, w.limitOnHeld(limits), finished, last)
		scanDue = w.counters.scanDue(*l.bounds, w.limitOnHeld(limits), last)
	}
	if w.smaps != nil {
		if finished != nil {
			evidence = w.smaps.judge(*finished, l, w.limit(limits))
		}
		scanDue = scanDue || w.smaps.scanDue(l, w.limit(limits), last)
	}
	if evidence != nil {
		return w.verdict(evidence)
	}
	if scanDue && w.scanning == nil {
		if l.bounds != nil {
			w.counters.anonBeforeScan = l.bounds.AnonBytes
		}
		w.scanning = w.meter.startScan()
	}
	return nil
}

// lastVerdict judges what a container holds at its end, which its other processes or its files in tmpfs may.
func (w *watch) lastVerdict(limits Limits, l rawReading) *Overrun {
	evidence := byBounds(bounds.lowerBound)
	if evidence(l) <= w.limitOnHeld(limits) {
		return nil
	}
	return w.verdict(evidence)
}

// verdict checks the evidence once more, against fresh limits and a fresh reading.
func (w *watch) verdict(evidence provenCharge) *Overrun {
	limits := w.Owner.Limits(true)
	l := w.read(limits)
	overrun := &Overrun{Limits: limits, Accounting: w.Accounting, Bytes: evidence(l)}
	if overrun.Bytes <= limits.LimitBytes() {
		return nil
	}
	if w.smaps == nil {
		overrun.setHeld(w.counters.measure(*l.bounds))
	}
	if limits.Mode == Enforce {
		return overrun
	}
	if w.wouldKillAt.IsZero() {
		w.notifyReading(limits, l)
		w.Observer.OnWouldKill(*overrun)
		w.Log.Warn("would kill: over the limit, but only observing: "+overrun.UsedOfLimit(), overrun.fields()...)
	}
	w.wouldKillAt = time.Now()
	return nil
}

// peak is the highest charge that was established.
func (w *watch) peak() uint64 {
	if w.smaps != nil {
		return w.smaps.peak
	}
	return w.counters.peak
}
