package guard

import (
	"syscall"
	"time"

	"yarnshim/internal/clock"
)

// watch is the enforcement loop's state.
type watch struct {
	Guard
	meter meter
	pacer pacer

	exit   <-chan syscall.WaitStatus
	leader syscall.WaitStatus
	exited time.Time

	scanning   <-chan scan // nil between scans
	scanned    time.Time
	scanCost   time.Duration
	confirming bool // the running scan follows one that was over the limit

	peak     uint64
	observed time.Time // when an overrun was last let pass
	warned   bool
}

// run returns when the container is over its limit, or has ended.
func (w *watch) run() *Overrun {
	alarm := clock.NewAlarm()
	defer alarm.Close()
	alarm.Set(0)
	for {
		var finished *scan
		select {
		case <-alarm.C:
		case s := <-w.scanning:
			finished, w.scanning, w.scanned, w.scanCost = &s, nil, time.Now(), s.cost
			w.report(s.err)
		case w.leader = <-w.exit:
			w.exited, w.exit = time.Now(), nil
		}
		ended := w.ended()
		terms := w.Owner.Terms(ended)
		if terms.KernelKilledAtBytes > 0 {
			return &Overrun{Terms: terms, Accounting: w.Accounting, Bytes: terms.KernelKilledAtBytes, ByKernel: true}
		} else if ended {
			return nil
		}
		l := w.look()
		if overrun := w.judge(terms, l, finished); overrun != nil {
			return overrun
		}
		w.show(terms, l)
		pause := w.pacer.pause(l, terms.LimitBytes())
		if !w.exited.IsZero() {
			pause = min(pause, quietPause)
		}
		alarm.Set(pause)
	}
}

func (w *watch) ended() bool {
	if w.exited.IsZero() {
		return false
	}
	pids, err := w.Container.Pids()
	return err == nil && len(pids) == 0 || !w.Owner.Linger(time.Since(w.exited))
}

func (w *watch) look() look {
	l, err := w.meter.look()
	w.report(err)
	w.peak = max(w.peak, l.sure)
	return l
}

// report logs the first failed reading. What could not be read never counts against the job.
func (w *watch) report(err error) {
	if err != nil && !w.warned {
		w.warned = true
		w.Log.Warn("cannot measure all of the memory, so an overrun may be missed", "error", err)
	}
}

// judge weighs a look, and the scan that finished just before it if there is one.
func (w *watch) judge(terms Terms, l look, finished *scan) *Overrun {
	limit := terms.LimitBytes()
	if l.sure > limit {
		return w.verdict(func(l look) uint64 { return l.sure })
	}
	if finished != nil {
		charge := func(l look) uint64 { return l.charge(w.Accounting, finished.usage) }
		charged := charge(l)
		// A scan is not a snapshot: it can see one region before it is freed and another after it is filled.
		if w.confirming = charged > limit && !w.confirming; w.confirming {
			w.scanning = w.meter.background()
			return nil
		}
		if w.peak = max(w.peak, charged); charged > limit {
			return w.verdict(charge)
		}
		return nil
	}
	if l.most > limit && w.scanning == nil && clock.Since(w.scanned) >= scanGap(w.scanCost, limit, l.counters != nil && l.likely > limit) {
		w.scanning = w.meter.background()
	}
	return nil
}

// verdict checks a charge once more, against fresh terms and a fresh look.
func (w *watch) verdict(charge func(look) uint64) *Overrun {
	if time.Since(w.observed) < time.Second {
		return nil
	}
	terms := w.Owner.Terms(true)
	l := w.look()
	overrun := &Overrun{Terms: terms, Accounting: w.Accounting, Bytes: charge(l), Counters: l.counters}
	if overrun.Bytes <= terms.LimitBytes() {
		return nil
	}
	if l.counters != nil {
		overrun.Bytes = max(overrun.Bytes, listedBytes(*l.counters)) // the allowance for lag has done its job
	}
	if terms.Mode == Enforce {
		return overrun
	}
	if w.observed.IsZero() {
		w.witness().Spared(*overrun)
		w.Log.Warn("would kill: over the limit, but only observing: "+overrun.Phrase(), overrun.fields()...)
	}
	w.observed = time.Now()
	return nil
}

const (
	evidencePatience = 5 * time.Second
	runawayBytes     = 64 << 20
)

// stopAndExplain halts a condemned container and reads what it holds. It gives up on that if reading
// blocks, or if the container keeps growing, as it does inside one long system call.
func (w *watch) stopAndExplain(o *Overrun) {
	w.report(w.Container.Stop())
	w.Log.Info("killing: over the limit", o.fields()...)
	start := w.look()
	w.show(o.Terms, start)
	evidence, testimony, deadline := w.meter.background(), w.witness().Stopped(), time.After(evidencePatience)
	w.Owner.Condemned(*o)
	for evidence != nil || testimony != nil {
		select {
		case s := <-evidence:
			o.explain(s, w.look())
			evidence = nil
		case <-testimony:
			testimony = nil
		case <-deadline:
			return
		case <-time.After(20 * time.Millisecond):
			if w.look().most > start.most+runawayBytes {
				return
			}
		}
	}
}
