package diagnose

import (
	"cmp"
	"slices"

	"yarnshim/internal/record"
	"yarnshim/internal/text/size"
)

// RoleSize finds one size for all the containers of a role, since a framework has one setting for them all.
// It starts from the largest advice, and keeps nothing for each container.
//
// Give it either full diagnoses or summaries. A full one says how much heap and non-heap memory its container needs,
// so the advice is raised to the most of each. A summary has only peaks, which can only rule out a smaller size.
type RoleSize struct {
	// These describe the container whose advice is taken.
	top       candidate
	sizing    *sizing // nil for a summary
	inTrouble bool

	// Among summaries, topNotKilled is taken instead if a finished loan replaces every kill.
	topNotKilled    candidate
	killedPeakBytes uint64
	loanPeak        loanPeak

	overWithoutEnd bool // one was over its limit when its record stopped, so it may have needed any size

	maxSplit         heapSplit // the most of each part in any container
	advisedPeakBytes uint64    // the most that any container with advice held
	groups           []sizeGroup
}

// candidate is a container whose advice may be taken for the whole role.
type candidate struct {
	Largest
	advice []Advice
	split  heapSplit
}

func (c *candidate) keepIfLarger(other candidate) {
	if c.KeepIfLarger(other.Largest) {
		*c = other
	}
}

// sizeGroup is the containers that have one size and one maximum heap.
type sizeGroup struct {
	limitBytes, maxHeapBytes uint64
	need                     // the most that any of them needs

	// These cover the containers with no advice.
	peakBytes   uint64
	mayNeedMore bool
}

// heapSplit is a peak's bytes in the heap and outside it. Both are 0 if unknown.
type heapSplit struct{ heap, nonHeap uint64 }

// Largest picks the same container in whatever order they are offered.
type Largest struct {
	Bytes, PeakBytes uint64
	ID               string
}

// KeepIfLarger reports whether c is the largest so far, and if so keeps it.
func (l *Largest) KeepIfLarger(c Largest) bool {
	order := cmp.Or(cmp.Compare(c.Bytes, l.Bytes), cmp.Compare(c.PeakBytes, l.PeakBytes), cmp.Compare(c.ID, l.ID))
	if order > 0 {
		*l = c
	}
	return order > 0
}

// Add takes one container into account.
func (r *RoleSize) Add(d *Diagnosis) {
	var split heapSplit
	if d.PeakParts != nil {
		split = heapSplit{min(d.PeakParts.Heap, d.PeakHeldBytes), size.Subtract(d.PeakHeldBytes, d.PeakParts.Heap)}
	}
	r.maxSplit = heapSplit{max(r.maxSplit.heap, split.heap), max(r.maxSplit.nonHeap, split.nonHeap)}
	g := r.group(d.LimitBytes, d.sizing.job.MaxHeapBytes)
	g.raise(d.sizing.needForPeers())
	if d.AdvisedBytes == 0 {
		g.peakBytes, g.mayNeedMore = max(g.peakBytes, d.PeakHeldBytes), g.mayNeedMore || d.mayNeedMore()
		return
	}
	r.advisedPeakBytes = max(r.advisedPeakBytes, d.PeakHeldBytes)
	own, inTrouble := Largest{d.AdvisedBytes, d.PeakHeldBytes, d.ID}, d.Cause != None
	switch {
	case !d.sizing.advised:
		r.addSummary(d, candidate{own, d.Advice, split})
	case inTrouble && !r.inTrouble, inTrouble == r.inTrouble && own.Bytes > r.top.Bytes:
		r.top.Largest, r.sizing, r.inTrouble = own, new(d.sizing), inTrouble
	}
}

func (r *RoleSize) addSummary(d *Diagnosis, c candidate) {
	r.top.keepIfLarger(c)
	if d.Outcome == record.KilledMemory {
		r.killedPeakBytes = max(r.killedPeakBytes, d.PeakHeldBytes)
		return
	}
	r.topNotKilled.keepIfLarger(c)
	r.overWithoutEnd = r.overWithoutEnd || d.Outcome == record.Unfinished
	if d.OnlyBorrowed() && !d.WorkFailed() && (d.Outcome == record.Succeeded || d.Outcome == record.KilledByYARN) {
		r.loanPeak = max(r.loanPeak, loanPeak(d.PeakHeldBytes))
	}
}

func (r *RoleSize) group(limitBytes, maxHeapBytes uint64) *sizeGroup {
	i := slices.IndexFunc(r.groups, func(g sizeGroup) bool {
		return g.limitBytes == limitBytes && g.maxHeapBytes == maxHeapBytes
	})
	if i < 0 {
		i, r.groups = len(r.groups), append(r.groups, sizeGroup{limitBytes: limitBytes, maxHeapBytes: maxHeapBytes})
	}
	return &r.groups[i]
}

func (s sizing) needForPeers() need {
	// A limit that one container could do without stays for the others.
	s.direct, s.metaspace = cmp.Or(s.direct, s.job.MaxDirectBytes), cmp.Or(s.metaspace, s.job.MaxMetaspaceBytes)
	if !s.advised {
		s.heapWhy = "Another container of this role needs that much heap."
		s.nonHeapWhy = "Another container of this role needs that much non-heap memory."
	}
	return s.need
}

func (s *sizing) dropUnchangedLimits() {
	if s.direct == s.job.MaxDirectBytes {
		s.direct = 0
	}
	if s.metaspace == s.job.MaxMetaspaceBytes {
		s.metaspace = 0
	}
}

func (d *Diagnosis) mayNeedMore() bool {
	return d.Leak || (d.Warning != "" || d.Cause != None) && d.Outcome != record.Unfinished ||
		d.Outcome == record.KilledMemory || d.Outcome == record.KilledByHostOOM || d.WouldBeKilledIfEnforced()
}

// Advice returns the settings, the size that they give, and the container that they start from. All are zero if
// there is nothing to change.
func (r *RoleSize) Advice() (advice []Advice, bytes uint64, from string) {
	if r.sizing != nil {
		merged := *r.sizing
		merged.raise(r.group(merged.current, merged.job.MaxHeapBytes).need)
		merged.dropUnchangedLimits()
		blocked := slices.ContainsFunc(r.groups, func(g sizeGroup) bool { return g.mayNeedMore })
		if r.sizing.shrinks() && (blocked || !merged.worthShrinking()) {
			return nil, 0, ""
		}
		return merged.advice(), merged.total(), r.top.ID
	}
	l := r.top
	if r.loanPeak.replacesKill(r.killedPeakBytes) {
		l = r.topNotKilled
	}
	shrinks := slices.ContainsFunc(r.groups, func(g sizeGroup) bool { return g.limitBytes > l.Bytes })
	if shrinks && (r.overWithoutEnd || !r.peaksFit(l.Bytes, l.split)) {
		return nil, 0, ""
	}
	return l.advice, l.Bytes, l.ID
}

// peaksFit reports whether every container allows a smaller size.
func (r *RoleSize) peaksFit(bytes uint64, split heapSplit) bool {
	for _, g := range r.groups {
		// One with no advice may have been too short-lived to judge, or may need all that it had.
		// It allows the size only if one that held as much was advised.
		if g.peakBytes > bytes || g.limitBytes > bytes && (g.mayNeedMore || g.peakBytes > r.advisedPeakBytes) {
			return false
		}
	}
	// Settings made for one that fills its heap would kill one that needs non-heap memory.
	// Advice adds a quarter to each part.
	heap := split.heap / 4 * 5
	nonHeap := max(split.nonHeap/4*5, size.Subtract(bytes, heap))
	return r.advisedPeakBytes <= bytes && r.maxSplit.heap <= heap && r.maxSplit.nonHeap <= nonHeap
}
