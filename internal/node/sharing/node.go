// Package sharing decides how a node's idle memory is shared: who may go on borrowing, who is evicted, and what the
// node offers to the ResourceManager. It does no I/O, so that a live node and a replay get the same decisions.
// docs/sharing.md gives the rules.
package sharing

import (
	"time"

	"yarnshim/internal/text/size"
)

// Settings are the cfg's keys. A ratio of 1 is off.
type Settings struct {
	LendRatio       float64
	OvercommitRatio float64
	After           time.Duration
}

// Node is a node at one moment.
type Node struct {
	SizeBytes      uint64 // its real size in YARN
	LimitBytes     uint64 // node.limit, or 0
	AvailableBytes uint64 // what the machine could still give
	// MayEvict is set while overcommit is on, and while any container that started under it still runs.
	MayEvict   bool
	Containers []Container
}

// Container is a running container.
type Container struct {
	ID         string
	Age        time.Duration
	SizeBytes  uint64
	LimitBytes uint64 // its size and limit.margin; what it holds beyond that is borrowed

	HeldBytes            uint64
	PeakBytes            uint64
	GrowthBytesPerSecond uint64
	HeapRoomBytes        uint64 // how far its JVM's heap may still grow

	Master, Opportunistic bool
	Gang                  bool // a worker whose loss fails all its peers

	Unmeasured bool // nothing but its size is known
	Exempt     bool // it is not chosen: it is only observed, or has not obeyed an order
	Ending     bool // its memory is about to come back
}

// Borrowing reports whether it holds more than is its own.
func (c *Container) Borrowing() bool { return c.HeldBytes > c.LimitBytes }

// Totals are a node's memory at one moment.
type Totals struct {
	PoolBytes    uint64 // what containers may hold together
	ReserveBytes uint64 // the part of the pool that is kept free
	HeldBytes    uint64
	GrantedBytes uint64
	// UnmeasuredBytes is the size of the containers that are not in HeldBytes.
	UnmeasuredBytes uint64

	safeBytes uint64 // nobody is evicted while no more than this is granted
}

func (n *Node) configuredPool() uint64 {
	if n.LimitBytes != 0 {
		return n.LimitBytes
	}
	return n.SizeBytes
}

func (n *Node) totals() (t Totals) {
	for i := range n.Containers {
		c := &n.Containers[i]
		t.HeldBytes += c.HeldBytes
		t.GrantedBytes += c.SizeBytes
		if c.Unmeasured {
			t.UnmeasuredBytes += c.SizeBytes
		}
	}
	configured := n.configuredPool()
	t.PoolBytes = min(configured, t.HeldBytes+min(n.AvailableBytes, size.Max))
	t.safeBytes = t.PoolBytes
	// Growth of 1 GiB a second must not use it up before a victim's memory is back. A larger node has more cores to
	// grow with.
	t.ReserveBytes = max(configured/16, min(configured/4, 768*size.MiB))
	return t
}
