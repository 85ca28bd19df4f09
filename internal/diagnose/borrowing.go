package diagnose

import (
	"yarnshim/internal/record"
	"yarnshim/internal/text/size"
)

// borrowed is the most that it held beyond its limit, on a node that lends.
func (f *facts) borrowed() uint64 { return min(f.end.BorrowedBytes, size.Max) }

// OnlyBorrowed reports whether it passed its size on a loan, and was neither killed for that nor ran out of memory.
func (d *Diagnosis) OnlyBorrowed() bool {
	return d.BorrowedBytes > 0 && d.Outcome != record.KilledMemory && !d.RanOutOfMemory()
}

// loanPeak is the most that a container held which finished its work on a loan. It is 0 if none did.
type loanPeak uint64

// replacesKill reports whether advice should rest on that container, and not on one that was killed at some peak.
// A kill below the peak of a finished loan says nothing new, whichever of them came first.
func (p loanPeak) replacesKill(killedAtBytes uint64) bool { return uint64(p) > killedAtBytes }

// describeLoanAtKill says why a borrower was killed.
func (f *facts) describeLoanAtKill() string {
	switch {
	case f.borrowed() == 0:
		return ""
	case f.end.Recalled:
		return "It had borrowed " + size.Format(f.borrowed()) + ", and the node ran short and needed that back. " +
			"Its peak is only a lower bound on its need."
	}
	return "It had borrowed " + size.Format(f.borrowed()) + ", which is all that the node would lend it. " +
		"Its peak is only a lower bound on its need."
}

// describeLoan is for a borrower that was not killed.
func (f *facts) describeLoan() string {
	if f.borrowed() == 0 || f.end.Outcome == record.KilledMemory {
		return ""
	}
	text := "It borrowed " + size.Format(f.borrowed()) + " from its node, and would have been killed on a busy one."
	if f.finishedItsWork() {
		text += " It finished, so its peak is its need."
	}
	return text
}

// keepSize makes a borrower's heap larger where the advice would otherwise be a smaller container than it passed.
func (f *facts) keepSize(s *sizing) {
	if room := min(size.Subtract(s.current, s.nonHeap)&^(size.MiB-1), f.Job.MaxHeapBytes); room > s.heap {
		s.heap, s.heapWhy = room, "This leaves enough non-heap memory in a container of the present size."
	}
}
