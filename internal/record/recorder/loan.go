package recorder

import (
	"slices"

	"yarnshim/internal/executor/guard"
	"yarnshim/internal/record"
	"yarnshim/internal/text/size"
)

// setLimits keeps a loan apart from the limit, so that every warning and figure goes by the container's own size.
func (r *Recorder) setLimits(limits guard.Limits) {
	r.limit, r.loan = limits.OwnBytes(), limits.LoanBytes
	if limits.Recalled { // the loan is gone from the limits, and the container still has it
		r.loan = size.Max
	}
}

// noteBorrowed takes a charge under the node's own accounting.
func (r *Recorder) noteBorrowed(bytes uint64) {
	borrowed := min(size.Subtract(bytes, r.limit), r.loan)
	if borrowed == 0 {
		return
	}
	r.totals.BorrowedBytes = max(r.totals.BorrowedBytes, borrowed)
	if !slices.Contains(r.totals.WouldKill, r.Start.Accounting) {
		r.totals.WouldKill = append(r.totals.WouldKill, r.Start.Accounting)
	}
	if r.recordOnce(record.Borrowing, bytes) {
		r.Log.Warn("borrowing: it holds " + size.Format(bytes) + ", more than its " + size.Format(r.totals.SizeBytes) +
			"; it is killed if the node needs that back")
	}
}
