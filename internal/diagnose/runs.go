package diagnose

import (
	"cmp"
	"time"

	"yarnshim/internal/diagnose/framework"
	"yarnshim/internal/text/size"
)

// jobRole is what the containers of several runs share if one setting sizes them all.
type jobRole struct{ user, name, role string }

// history is what all the runs of a job show of one role.
type history struct {
	// The largest that ran short of heap, and of anything else.
	heapFailure, otherFailure *Diagnosis
	direct, metaspace         failedLimit

	passed       need // the most that any container needed in the latest run that passed
	passedRun    string
	passedAt     time.Time
	passedOnLoan loanPeak // of that run
}

// failedLimit is the highest value of one of the JVM's limits that was reached, and the first try above it.
type failedLimit struct{ reached, nextTry uint64 }

// raise lifts a new limit above the one that was reached. A limit of 0, which is none, stays.
func (f failedLimit) raise(limit uint64, guessed bool) uint64 {
	if limit == 0 || f.reached == 0 {
		return limit
	}
	return roundUp(sizeAboveFailure(f.reached, limit, f.nextTry, guessed), size.MiB)
}

func (d *Diagnosis) run() string { return cmp.Or(d.Application, d.ID) }

// reviseByOtherRuns makes sure that no advice is a size that has failed, and prefers a measured need to a first try.
func reviseByOtherRuns(all []*Diagnosis) {
	histories := map[jobRole]*history{}
	key := func(d *Diagnosis) jobRole { return jobRole{d.User, RecurringName(d.Job), d.roleKey()} }
	for _, d := range all {
		if histories[key(d)] == nil {
			histories[key(d)] = &history{}
		}
		histories[key(d)].add(d)
	}
	for _, d := range all {
		if d.sizing.advised {
			histories[key(d)].revise(d)
		}
	}
}

func (h *history) add(d *Diagnosis) {
	switch s := d.sizing; {
	case s.short == framework.Heap:
		if h.heapFailure == nil || s.job.MaxHeapBytes > h.heapFailure.sizing.job.MaxHeapBytes {
			h.heapFailure = d
		}
	case s.short == framework.Direct:
		if reached := cmp.Or(s.job.MaxDirectBytes, s.job.MaxHeapBytes); reached > h.direct.reached {
			h.direct = failedLimit{reached, s.direct}
		}
	case s.short == framework.Metaspace:
		if s.job.MaxMetaspaceBytes > h.metaspace.reached {
			h.metaspace = failedLimit{s.job.MaxMetaspaceBytes, s.metaspace}
		}
	case s.short != 0:
		if h.otherFailure == nil || s.nonHeapPeak > h.otherFailure.sizing.nonHeapPeak {
			h.otherFailure = d
		}
	}
	switch s := d.sizing; {
	case !d.work.finished || s.cutShort || s.current == 0 || s.short != 0 && !d.OnlyBorrowed():
	case d.run() == h.passedRun:
		h.passed.raise(s.need)
	case d.Started.After(h.passedAt):
		h.passed, h.passedRun, h.passedAt, h.passedOnLoan = s.need, d.run(), d.Started, 0
	}
	if d.run() == h.passedRun && d.work.finished && d.OnlyBorrowed() {
		h.passedOnLoan = max(h.passedOnLoan, loanPeak(d.PeakHeldBytes))
	}
}

func (h *history) revise(d *Diagnosis) {
	s := &d.sizing
	// Two jobs with no name, or with only their program's, may be different ones.
	sameJob := d.Job != "" && d.Framework != ""
	if s.short != 0 && !sameJob {
		return
	}
	atLimit := s.short&(framework.Direct|framework.Metaspace) != 0
	later := h.passedAt.After(d.Ended)
	if s.guessed && !atLimit && (later || h.passedOnLoan.replacesKill(s.peak)) && h.passedRun != d.run() &&
		h.passed.exceeds(*s) {
		why := "A later run of this job passed, and needed about this much."
		if !later {
			why = "An earlier run of this job passed on a loan, and needed about this much."
		}
		s.heap, s.heapWhy, s.guessed = h.passed.heap, why, false
		if s.short != framework.Heap || h.passed.nonHeap > s.nonHeap {
			s.nonHeap, s.nonHeapWhy = h.passed.nonHeap, why
		}
	}
	if f := h.heapFailure; f != nil && f.run() != d.run() && s.heap > 0 {
		failed := f.sizing.job.MaxHeapBytes
		s.raise(need{
			heap:    sizeAboveFailure(failed, s.heap, f.sizing.heap, s.guessed),
			heapWhy: "Another run of this job ran out of heap at " + size.Format(failed) + ".",
		})
		s.nonHeap = max(s.nonHeap, s.heap/10)
	}
	if f := h.otherFailure; f != nil && f.run() != d.run() {
		failed := max(f.sizing.nonHeapPeak, size.Subtract(f.sizing.current, s.heap))
		s.raise(need{
			nonHeap:    sizeAboveFailure(failed, s.nonHeap, f.sizing.nonHeap, s.guessed),
			nonHeapWhy: "Another run of this job ran short in a container of " + size.Format(f.sizing.current) + ".",
		})
	}
	before := s.direct + s.metaspace
	s.direct, s.metaspace = h.direct.raise(s.direct, s.guessed), h.metaspace.raise(s.metaspace, s.guessed)
	if raised := s.direct + s.metaspace - before; raised > 0 {
		s.nonHeap, s.limitWhy = s.nonHeap+raised, "Another run of this job reached a limit nearly as high, or higher."
	}
	if s.short == framework.Heap {
		s.roundIntoHeap()
	}
	s.advised = s.short != 0 || s.worthShrinking()
	d.applySizing()
}

// sizeAboveFailure gives a size at least an eighth above one that failed. If the size that is wanted is only a first
// try, it takes the first try of the run that failed.
func sizeAboveFailure(failed, wanted, nextTry uint64, guessed bool) uint64 {
	switch least := failed + failed/8; {
	case wanted >= least:
		return wanted
	case guessed:
		return max(least, nextTry)
	default:
		return least
	}
}

// exceeds reports whether a need has more of what a container ran short of. If not, that run had less work to do.
func (n need) exceeds(s sizing) bool {
	if s.short == framework.Heap {
		return n.heap > s.job.MaxHeapBytes
	}
	return n.nonHeap > s.nonHeapPeak && n.heap+n.nonHeap > s.current
}
