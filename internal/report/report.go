// Package report sums up many containers: what they were granted and held, what right-sizing would free,
// and what enforcing would change. docs/report.md defines each figure.
package report

import (
	"bufio"
	"bytes"
	"encoding/json"
	"io"
	"time"

	"yarnshim/internal/archive/source"
	"yarnshim/internal/diagnose"
	"yarnshim/internal/record"
	"yarnshim/internal/report/replay"
	"yarnshim/internal/text/printable"
)

// Report is the whole result. Scripts keep its JSON.
type Report struct {
	Totals
	Sizing
	From *time.Time `json:"from"` // the first start; null if there are no containers, as is the next
	To   *time.Time `json:"to"`   // the last end

	Partial             bool             `json:"partial"`
	Skipped             int              `json:"skipped"`  // files, folders and records
	Problems            []source.Problem `json:"problems"` // the first of those
	RecordsDropped      int64            `json:"records_dropped"`
	Damaged             int              `json:"damaged"`                   // records that count, less some lines
	DamagedExample      *source.Problem  `json:"damaged_example,omitempty"` // the first of those
	Observed            int              `json:"observed"`
	Unsized             int              `json:"unsized"`
	Duplicates          int              `json:"duplicates"`            // found in more than one source
	FailedAfterEviction int              `json:"failed_after_eviction"` // of a peer

	whyEmpty string // untrusted text

	Replay *replay.Result `json:"replay,omitempty"`

	Outcomes map[record.Outcome]int `json:"outcomes"`
	Causes   []*Cause               `json:"causes"`
	Users    []*User                `json:"users"`
	Queues   []*Queue               `json:"queues"`
	Nodes    []*Node                `json:"nodes"`
	Jobs     []*Job                 `json:"jobs"`
}

// WriteJSON gives each job a line. Encoding them all at once would take several times the report's own memory.
func (r *Report) WriteJSON(w io.Writer) error {
	rest := *r
	rest.Jobs = []*Job{} // the last field
	text, err := json.MarshalIndent(rest, "", "  ")
	out, before := bufio.NewWriter(w), "\n    "
	_, _ = out.Write(bytes.TrimSuffix(printable.JSON(text), []byte("]\n}"))) // Flush reports any failure to write
	for i := 0; i < len(r.Jobs) && err == nil; i++ {
		text, err = json.Marshal(r.Jobs[i])
		_, _ = out.WriteString(before + string(printable.JSON(text)))
		before = ",\n    "
	}
	if err != nil {
		return err
	}
	_, _ = out.WriteString("]\n}\n")
	return out.Flush()
}

// Totals are sums over some containers.
type Totals struct {
	Containers         int     `json:"containers"`
	GrantedByteSeconds float64 `json:"granted_byte_seconds"`
	HeldByteSeconds    float64 `json:"held_byte_seconds"`
	Trouble
	SparedFromRSS   int `json:"spared_from_rss"`
	CameClose       int `json:"came_close"`       // to their size, and did not run out
	Borrowed        int `json:"borrowed"`         // they passed their size on a loan, and did not run out
	BorrowersKilled int `json:"borrowers_killed"` // among MemoryKills
	Evicted         int `json:"evicted"`
	NodeRanShort    int `json:"node_ran_short"` // the kernel killed in them, though they were within their size
}

// Trouble counts the containers that ran out of memory, each under one heading.
type Trouble struct {
	MemoryKills       int `json:"memory_kills"`
	SparedByObserving int `json:"spared_by_observing"` // enforcing would have killed them
	MemoryFailures    int `json:"memory_failures"`     // they failed by themselves
}

func (t Trouble) count() int { return t.MemoryKills + t.SparedByObserving + t.MemoryFailures }

// Sizing is how grants would have differed, had every job followed its advice.
type Sizing struct {
	FreeableByteSeconds      float64 `json:"freeable_byte_seconds"`
	OnceEnforcingByteSeconds float64 `json:"freeable_once_enforcing_byte_seconds"` // blocked by YARN's RSS rule
	LackingByteSeconds       float64 `json:"lacking_byte_seconds"`
}

// Cause is the trouble that one cause gave.
type Cause struct {
	Cause diagnose.Cause `json:"cause"`
	Trouble
}

// User is one submitter's containers.
type User struct {
	User string `json:"user"`
	Totals
	Sizing
}

// Queue is the containers of the jobs that asked for one queue. Its name is empty for those that named none.
type Queue struct {
	Queue string `json:"queue"`
	Totals
}

// Node is one node's containers.
type Node struct {
	Node string `json:"node"`
	Totals
}

// JobKey names the containers that one setting sizes.
type JobKey struct {
	User        string `json:"user"`
	Name        string `json:"name"`
	Application string `json:"application,omitempty"` // only for a job with no name
	Framework   string `json:"framework"`
	Role        string `json:"role"`
}

// Job is one role of one job, over all its runs.
type Job struct {
	JobKey
	Totals
	Sizing
	MinLimitBytes uint64 `json:"min_limit_bytes"`
	MaxLimitBytes uint64 `json:"max_limit_bytes"`
	PeakHeldBytes uint64 `json:"peak_held_bytes"`
	PeakRSSBytes  uint64 `json:"peak_rss_bytes"`
	BorrowedBytes uint64 `json:"borrowed_bytes,omitempty"` // the most, by any of its containers

	AdvisedBytes uint64            `json:"advised_bytes,omitempty"`
	Advice       []diagnose.Advice `json:"advice"`

	// These are containers to hand to "yarnshim explain".
	AdviceFrom      string `json:"advice_from,omitempty"`
	TroubleExample  string `json:"trouble_example,omitempty"`
	BorrowedExample string `json:"borrowed_example,omitempty"`
	CloseExample    string `json:"came_close_example,omitempty"`
	SparedExample   string `json:"spared_from_rss_example,omitempty"`
}
