// Package replay runs recorded containers through the sharing policy, node by node, under other settings than they had.
// It does no I/O. docs/report.md gives what it assumes.
package replay

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"yarnshim/internal/diagnose"
	"yarnshim/internal/diagnose/framework"
	"yarnshim/internal/node/sharing"
	"yarnshim/internal/record"
)

// Options are the settings to try.
type Options struct {
	sharing.Settings
	NodeBytes uint64 // for containers whose records do not give their node's size; 0 to estimate that
}

// Result is what the settings would have gained and cost. Scripts keep its JSON.
type Result struct {
	LendRatio              float64 `json:"lend_ratio"`
	OvercommitRatio        float64 `json:"overcommit_ratio"`
	OvercommitAfterSeconds float64 `json:"overcommit_after_seconds"`
	Counts
	Assumptions []string   `json:"assumptions"`
	Evicted     []Eviction `json:"evicted"` // the earliest
	Nodes       []*Node    `json:"nodes"`   // the one that loses most work first
}

// Counts are sums over one node, or all.
type Counts struct {
	Containers         int     `json:"containers"`
	GrantedByteSeconds float64 `json:"granted_byte_seconds"` // as recorded

	// OverLimit counts the containers that are killed without lending. It is the sum of the next four.
	OverLimit       int `json:"over_limit"`
	KillsSaved      int `json:"kills_saved"`
	KillsMaybeSaved int `json:"kills_maybe_saved"` // the node had room for the whole loan, but their need is unknown
	OverRatio       int `json:"over_ratio"`
	Recalled        int `json:"recalled"` // or evicted: the node ran short

	OfferedByteSeconds float64 `json:"offered_byte_seconds"` // beyond the node's real size, as is the next
	GainedByteSeconds  float64 `json:"gained_byte_seconds"`
	ExtraContainers    int     `json:"extra_containers"`

	Evictions       int     `json:"evictions"`
	GangEvictions   int     `json:"gang_evictions"`
	LostByteSeconds float64 `json:"lost_byte_seconds"` // what the evicted had been granted

	RecordedEvictions int `json:"recorded_evictions"`
	MatchedEvictions  int `json:"matched_evictions"` // those that the replay evicts too
}

// Node is one node's part in the result.
type Node struct {
	Node          string `json:"node"`
	SizeBytes     uint64 `json:"size_bytes"`
	PoolBytes     uint64 `json:"pool_bytes"`
	SizeEstimated bool   `json:"size_estimated,omitempty"`
	Overcommitted bool   `json:"overcommitted,omitempty"` // in the records
	Counts

	evicted []Eviction
}

// Eviction is one container that the replay evicts.
type Eviction struct {
	ID       string    `json:"id"`
	Node     string    `json:"node"`
	Time     time.Time `json:"time"`
	Extra    bool      `json:"extra,omitempty"`    // it was a copy of that container
	Recorded bool      `json:"recorded,omitempty"` // it really was evicted
}

const maxEvicted = 100

// Replay keeps containers until their node is replayed, which happens while the caller goes on reading.
type Replay struct {
	options Options
	waiting map[string][]*container // by node
	fresh   map[string]bool         // the nodes of what was added since the last Hold or Flush
	queue   chan nodeRecords
	done    chan *Result
}

type nodeRecords struct {
	name       string
	containers []*container
}

// Start begins a replay. Finish must be called.
func Start(o Options) *Replay {
	r := &Replay{
		options: o, waiting: map[string][]*container{}, fresh: map[string]bool{},
		queue: make(chan nodeRecords, 2), done: make(chan *Result),
	}
	go func() {
		result := &Result{
			LendRatio: o.LendRatio, OvercommitRatio: o.OvercommitRatio, OvercommitAfterSeconds: o.After.Seconds(),
			Evicted: []Eviction{}, Nodes: []*Node{},
		}
		for node := range r.queue {
			result.add(simulate(o, node.name, node.containers))
		}
		r.done <- result
	}()
	return r
}

// Add takes one container, whose times and sizes must be possible. Its profile may be nil.
func (r *Replay) Add(node string, d *diagnose.Diagnosis, p *record.Profile) {
	c := newContainer(d, p, r.options.LendRatio)
	// A record written without the plugin does not say whether it is a master, so its role counts too.
	c.master = c.master || framework.Named(d.Framework).Role(d.Role).IsMaster
	r.waiting[node], r.fresh[node] = append(r.waiting[node], c), true
}

// Hold says that more containers may come for the nodes so far.
func (r *Replay) Hold() { clear(r.fresh) }

// Flush says that no more will come for the nodes that have had any since the last Hold or Flush.
func (r *Replay) Flush() {
	for _, node := range slices.Sorted(maps.Keys(r.fresh)) {
		r.queue <- nodeRecords{node, r.waiting[node]}
		delete(r.waiting, node)
	}
	clear(r.fresh)
}

// Finish replays the remaining nodes.
func (r *Replay) Finish() *Result {
	for node := range r.waiting {
		r.fresh[node] = true
	}
	r.Flush()
	close(r.queue)
	result := <-r.done
	slices.SortStableFunc(result.Nodes, func(a, b *Node) int {
		return cmp.Or(cmp.Compare(b.LostByteSeconds, a.LostByteSeconds),
			cmp.Compare(b.GainedByteSeconds, a.GainedByteSeconds), b.OverLimit-a.OverLimit, cmp.Compare(a.Node, b.Node))
	})
	result.Assumptions = result.assumptions()
	return result
}

func (r *Result) add(n *Node) {
	r.Counts.add(n.Counts)
	r.Nodes, r.Evicted = append(r.Nodes, n), append(r.Evicted, n.evicted...)
	slices.SortStableFunc(r.Evicted, func(a, b Eviction) int {
		return cmp.Or(a.Time.Compare(b.Time), cmp.Compare(a.Node, b.Node))
	})
	r.Evicted, n.evicted = r.Evicted[:min(len(r.Evicted), maxEvicted)], nil
}

func (c *Counts) add(more Counts) {
	c.Containers += more.Containers
	c.GrantedByteSeconds += more.GrantedByteSeconds
	c.OverLimit += more.OverLimit
	c.KillsSaved += more.KillsSaved
	c.KillsMaybeSaved += more.KillsMaybeSaved
	c.OverRatio += more.OverRatio
	c.Recalled += more.Recalled
	c.OfferedByteSeconds += more.OfferedByteSeconds
	c.GainedByteSeconds += more.GainedByteSeconds
	c.ExtraContainers += more.ExtraContainers
	c.Evictions += more.Evictions
	c.GangEvictions += more.GangEvictions
	c.LostByteSeconds += more.LostByteSeconds
	c.RecordedEvictions += more.RecordedEvictions
	c.MatchedEvictions += more.MatchedEvictions
}
