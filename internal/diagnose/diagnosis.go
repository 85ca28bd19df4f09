// Package diagnose reads records for a cause and for advice. It is pure: no file, clock or process.
//
// Its sentences are plain text, and any name in them is quoted. Other fields are as the record had them.
package diagnose

import (
	"slices"
	"time"

	"yarnshim/internal/diagnose/framework"
	"yarnshim/internal/record"
)

// Cause is what a container's trouble with memory came from.
type Cause string

// The causes.
const (
	None          Cause = "none" // not a memory problem
	HeapExhausted Cause = "heap_exhausted"
	HeapTooLarge  Cause = "heap_too_large"
	Native        Cause = "native"
	Python        Cause = "python"
	ChildProcess  Cause = "child_process"
	SharedMemory  Cause = "shared_memory"
	LockedMemory  Cause = "locked_memory"
	KernelMemory  Cause = "kernel_memory"
	OtherLimit    Cause = "other_limit" // of Java's or the framework's, which no size lifts
	Unknown       Cause = "unknown"
)

// Detail narrows a cause down, where that changes the cure. It is one of these, or the record.Error that ended the job.
type Detail string

// The details that are no error of the log.
const (
	Collect    Detail = "collect"     // a driver's heap filled with a result
	SortBuffer Detail = "sort_buffer" // that did not fit the heap
	Classes    Detail = "classes"     // metaspace and compiled code
	Stacks     Detail = "stacks"      // of threads
	Arenas     Detail = "arenas"      // of malloc
	FreedAtGC  Detail = "freed_at_gc" // native memory that only a collection frees
	KernelKill Detail = "kernel_kill" // of one of its processes
)

// Advice is one setting to change. Setting is the framework's own key, or "memory" or "heap" if it has none.
type Advice struct {
	Setting string `json:"setting"`
	Value   string `json:"value"`
	Why     string `json:"why"`
	Old     string `json:"old,omitempty"` // the value that the job ran with, if it had one and that is known
}

// Diagnosis is all that is known of one container, without its samples. Scripts and archives keep its JSON.
type Diagnosis struct {
	ID          string    `json:"id"`
	Application string    `json:"application,omitempty"`
	User        string    `json:"user"`
	Node        string    `json:"node"`
	Job         string    `json:"job,omitempty"`
	Queue       string    `json:"queue,omitempty"`
	Tags        []string  `json:"tags,omitempty"`
	Framework   string    `json:"framework,omitempty"`
	Role        string    `json:"role,omitempty"`
	Worker      string    `json:"worker,omitempty"` // the framework's own id for it
	Gang        bool      `json:"gang,omitempty"`   // it runs XGBoost or LightGBM
	Mode        string    `json:"mode"`
	Accounting  string    `json:"accounting"`
	Started     time.Time `json:"started"`
	Ended       time.Time `json:"ended"` // if unfinished, its last sample

	Outcome  record.Outcome `json:"outcome"`
	ExitCode *int           `json:"exit_code"` // null if unfinished
	Cause    Cause          `json:"cause"`
	Detail   Detail         `json:"detail,omitempty"`
	Errors   []record.Error `json:"errors,omitempty"` // that its log mentions
	Gap      bool           `json:"gap,omitempty"`    // its record lacks samples

	LimitBytes         uint64        `json:"limit_bytes"`               // its size, without limit.margin
	RequestedBytes     uint64        `json:"requested_bytes,omitempty"` // before YARN rounded it up
	PeakHeldBytes      uint64        `json:"peak_held_bytes"`
	PeakRSSBytes       uint64        `json:"peak_rss_bytes"`
	PeakParts          *record.Parts `json:"peak_parts,omitempty"`
	GrantedByteSeconds float64       `json:"granted_byte_seconds"`
	HeldByteSeconds    float64       `json:"held_byte_seconds"`
	WouldKill          []string      `json:"would_kill"`
	BorrowedBytes      uint64        `json:"borrowed_bytes,omitempty"` // the most that it held of a loan
	Recalled           bool          `json:"recalled,omitempty"`       // killed because the node needed that back

	Leak               bool       `json:"leak"`
	LeakBytesPerSecond float64    `json:"leak_bytes_per_second,omitempty"`
	IdleSince          *time.Time `json:"idle_since,omitempty"` // it used almost no CPU from then to its end

	Verdict      string   `json:"verdict"`                 // its first sentence has the cause and the cure
	Warning      string   `json:"warning,omitempty"`       // a sign of trouble that is no cause; the verdict has it too
	Evidence     []string `json:"evidence,omitempty"`      // a sentence each
	Advice       []Advice `json:"advice"`                  // never null
	AdvisedBytes uint64   `json:"advised_bytes,omitempty"` // the size that YARN would grant after the advice
	// Alternatives may each do in place of the advice.
	Alternatives []Advice `json:"alternatives,omitempty"`

	words  words
	sizing sizing
	work   work
}

// Summary returns only what the JSON holds, which is all that an archive keeps.
func (d Diagnosis) Summary() *Diagnosis {
	d.words, d.sizing, d.work = words{}, sizing{}, work{}
	return &d
}

// CameClose reports whether it held over nine tenths of its size, and neither passed that nor ran out of memory.
func (d *Diagnosis) CameClose() bool {
	return isNear(d.PeakHeldBytes, d.LimitBytes) && !d.Cause.Memory() && d.Outcome != record.KilledMemory
}

// isNear reports whether a peak was nine tenths of a limit or more. It is false if the limit is unknown.
func isNear(peakBytes, limitBytes uint64) bool { return limitBytes > 0 && peakBytes >= limitBytes/10*9 }

// hasMemoryProblem is false for a borrower, unless that killed it or it ran out all the same.
func (d *Diagnosis) hasMemoryProblem() bool {
	return d.Outcome == record.KilledMemory || d.Cause.Memory() && !d.OnlyBorrowed()
}

// WouldBeKilledOnlyByRSS reports whether YARN's RSS rule would kill a container that its own accounting lets live.
func (d *Diagnosis) WouldBeKilledOnlyByRSS() bool {
	return d.wouldBeKilledBy(rss) && !d.wouldBeKilledBy(d.Accounting)
}

// WouldBeKilledIfEnforced reports whether mode = enforce would have killed a container that was only observed.
func (d *Diagnosis) WouldBeKilledIfEnforced() bool {
	return d.Mode == "observe" && d.wouldBeKilledBy(d.Accounting) && d.BorrowedBytes == 0
}

func (d *Diagnosis) wouldBeKilledBy(accounting string) bool {
	return slices.Contains(d.WouldKill, accounting) && d.Outcome != record.KilledMemory
}

// Application is what the containers of one application say together.
type Application struct {
	ID         string   `json:"id"`
	Containers int      `json:"containers"`
	Verdict    string   `json:"verdict"`
	First      string   `json:"first_failure,omitempty"` // a container's id, as are the next three
	Followers  []string `json:"followers,omitempty"`     // they failed after it, with no memory problem of their own
	Waiting    []string `json:"waiting,omitempty"`       // they sat idle once it was dead
	Evicted    []string `json:"evicted,omitempty"`       // one of them is First only if others failed through it
	Advice     []Advice `json:"advice"`                  // one size for each role

	Alternatives []Advice `json:"alternatives,omitempty"` // each may do in place of a role's size
	Skew         *Skew    `json:"skew,omitempty"`
	DriverUnseen bool     `json:"driver_unseen,omitempty"` // Spark ran in client mode
	Partial      []string `json:"partial,omitempty"`       // why some of its containers may be missing
}

// Failed is false for a container that was evicted, or that YARN stopped, which is how most workers end.
func (d *Diagnosis) Failed() bool {
	return !slices.Contains([]record.Outcome{record.Succeeded, record.KilledByYARN, record.Evicted, record.Unfinished},
		d.Outcome)
}

// RanOutOfMemory reports whether an allocation failed in it, or the kernel killed one of its processes. A framework's
// container can survive that, and exit with 0.
func (d *Diagnosis) RanOutOfMemory() bool {
	return d.Outcome != record.Unfinished &&
		(d.Cause == HeapExhausted || d.Detail == KernelKill || failureOfKind(record.Error(d.Detail)) != nil)
}

// WorkFailed reports whether it failed, or any task did that it ran or heard of.
func (d *Diagnosis) WorkFailed() bool {
	return d.failedOrRanOut() || slices.Contains(d.Errors, record.TaskError) ||
		slices.Contains(d.Errors, record.RelayedError)
}

func (d *Diagnosis) failedOrRanOut() bool { return d.Failed() || d.RanOutOfMemory() }

func (d *Diagnosis) role() framework.Role { return framework.Named(d.Framework).Role(d.Role) }
