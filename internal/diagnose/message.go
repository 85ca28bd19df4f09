package diagnose

import (
	"slices"

	"yarnshim/internal/diagnose/framework"
	"yarnshim/internal/record"
)

// Limit is the check of Hadoop's monitor that killed a container. It is empty if the message does not say.
type Limit string

// The limits.
const (
	Physical Limit = "physical" // the sum of its processes' RSS
	Virtual  Limit = "virtual"  // the sum of their address spaces
)

// ZGC is the collector that may map its heap three times, and so be charged three times for it.
const ZGC = "ZGC"

// Usage is one of a message's pairs of figures, which Hadoop has rounded. It is zero if the message lacks it.
type Usage struct {
	UsedBytes  uint64 `json:"used_bytes"`
	LimitBytes uint64 `json:"limit_bytes"`
}

// AgreesWith reports whether a sum is what was used, but for rounding.
func (u Usage) AgreesWith(bytes uint64) bool {
	return max(bytes, u.UsedBytes)-min(bytes, u.UsedBytes) <= u.UsedBytes/12
}

// DumpedProcess is a row of Hadoop's dump of a process tree, without its command line.
type DumpedProcess struct {
	PID          int         `json:"pid"`
	Name         string      `json:"name"`
	Kind         record.Kind `json:"kind"`
	RSSBytes     uint64      `json:"rss_bytes"`
	VirtualBytes uint64      `json:"virtual_bytes"`
	ForkOf       int         `json:"fork_of,omitempty"` // its parent, if that has the same command line
}

// Kill is what YARN's or Spark's own message says of a container that was killed for memory.
type Kill struct {
	ID, Application   string // empty if it does not say
	FromSpark         bool
	Limit             Limit
	Physical, Virtual Usage
	Processes         []DumpedProcess // the largest first
	MainPID           int             // of the JVM that Job describes; 0 if the dump has none
	Job               record.Job
	OverheadBytes     uint64 // of a Spark executor, if the text around the message gives it
}

// Message is the diagnosis of a Kill. With no record to go by, it says less than a Diagnosis.
type Message struct {
	ID          string `json:"id,omitempty"`
	Application string `json:"application,omitempty"`
	Framework   string `json:"framework,omitempty"`
	Role        string `json:"role,omitempty"`
	Worker      string `json:"worker,omitempty"`

	Limit             Limit           `json:"limit,omitempty"`
	Physical          Usage           `json:"physical,omitzero"`
	Virtual           Usage           `json:"virtual,omitzero"`
	MaxHeapBytes      uint64          `json:"max_heap_bytes,omitempty"`
	CountedTwiceBytes uint64          `json:"counted_twice_bytes,omitempty"` // at most, in forks
	Processes         []DumpedProcess `json:"processes,omitempty"`           // the largest few

	Cause        Cause    `json:"cause"`
	Verdict      string   `json:"verdict"`
	Evidence     []string `json:"evidence"`
	Unknown      []string `json:"unknown"` // what the message cannot tell
	Advice       []Advice `json:"advice"`  // never null
	AdvisedBytes uint64   `json:"advised_bytes,omitempty"`
	Alternatives []Advice `json:"alternatives,omitempty"`

	fromSpark bool
	detail    int // how much the message held, to choose between two copies
}

const maxDumped = 8

// FromMessage diagnoses a kill by Hadoop's own monitor.
func FromMessage(k Kill) Message {
	d := readDump(k)
	m := Message{
		ID: k.ID, Application: k.Application, Framework: k.Job.Framework, Role: k.Job.Role, Worker: k.Job.Worker,
		Limit: k.Limit, Physical: k.Physical, Virtual: k.Virtual, MaxHeapBytes: k.Job.MaxHeapBytes,
		CountedTwiceBytes: d.twice, Processes: slices.Clone(k.Processes[:min(len(k.Processes), maxDumped)]),
		Cause: d.cause(), Advice: []Advice{}, fromSpark: k.FromSpark, detail: k.detail(),
	}
	if k.Limit == Virtual {
		m.Advice, m.Alternatives = d.virtualAdvice()
	}
	var s sizing
	if d.overPhysical() && k.Physical.LimitBytes > 0 {
		s = d.size(m.Cause)
	}
	if s.advised {
		m.Advice, m.AdvisedBytes = append(m.Advice, d.advice(s)...), s.total()
		m.Alternatives = append(m.Alternatives, d.fewerTasks(m.Cause)...)
	}
	m.Verdict, m.Evidence, m.Unknown = d.verdict(m.Cause, s.mainChange()), d.evidence(), d.unknown(m.Cause)
	return m
}

func (k Kill) detail() int {
	return len(k.Processes) + min(len(k.Job.Role), 1) + int(min(k.Physical.LimitBytes, 1)+min(k.Virtual.LimitBytes, 1))
}

func (k Kill) isExecutorWithoutDump() bool {
	return k.Job.Role == framework.Executor && len(k.Processes) == 0
}
