package sharing

import (
	"time"

	"yarnshim/internal/text/size"
)

const (
	shortestBackOff = time.Minute
	longestBackOff  = 4 * time.Hour
	offerSteps      = 64 // in a pool. Each change of the offer is a call to the ResourceManager
)

// Predicted is the most that a container is expected to hold. That is its whole size until the age After. By twice that
// age it has fallen to its peak so far, a margin, and half of the room in its heap. One that cannot be
// evicted keeps its whole size, so that the containers that must stay always fit in the pool.
func (s Settings) Predicted(c *Container) uint64 {
	whole := max(c.SizeBytes, c.PeakBytes, c.HeldBytes)
	if c.Age <= s.After || c.Master || c.Unmeasured || c.Exempt {
		return whole
	}
	peak := max(c.PeakBytes, c.HeldBytes)
	likely := min(whole, peak+max(peak/10, c.SizeBytes/20)+min(c.HeapRoomBytes, whole)/2)
	left := max(0, 2-float64(c.Age)/float64(s.After))
	return likely + uint64(float64(whole-likely)*left)
}

// offer rises by at most half the pool in each After, and falls at once. It is never below the node's real size.
func (p *Policy) offer(now time.Duration, n *Node, t Totals) uint64 {
	elapsed := now - p.decidedAt
	if p.decidedAt == 0 {
		elapsed = 0
	}
	p.decidedAt = now
	if p.OvercommitRatio <= 1 || now < p.backOffEnds {
		p.extra = 0
		return n.SizeBytes
	}
	predicted := t.ReserveBytes
	for i := range n.Containers {
		predicted += p.Predicted(&n.Containers[i])
	}
	// What is granted and not predicted to be used can be granted again.
	wanted := min(size.Subtract(t.GrantedBytes+t.PoolBytes, predicted), uint64(p.OvercommitRatio*float64(t.PoolBytes)))
	rise := float64(t.PoolBytes) / 2 * float64(elapsed) / float64(p.After)
	p.extra = min(float64(size.Subtract(wanted, n.SizeBytes)), p.extra+rise)
	step := max(n.configuredPool()/offerSteps/size.MiB, 1) * size.MiB
	return n.SizeBytes + uint64(p.extra)/step*step
}

// startBackOff holds the offer at the real size for a while. That doubles each time that the node evicts again
// soon after it ended.
func (p *Policy) startBackOff(now time.Duration) {
	first := max(shortestBackOff, 2*p.After)
	switch {
	case now < p.backOffEnds: // the same shortage
	case p.backOff != 0 && now < p.backOffEnds+4*p.backOff:
		p.backOff = max(first, min(2*p.backOff, longestBackOff))
	default:
		p.backOff = first
	}
	p.backOffEnds = now + p.backOff
}
