package replay

import (
	"math"
	"time"

	"yarnshim/internal/node/sharing"
	"yarnshim/internal/record"
)

// nextStep goes to the next start or end, and no further than the offer can be taken as steady. Near a shortage it
// is as short as a live node's.
func (s *simulation) nextStep(t sharing.Totals) record.Millis {
	length := record.Millis(math.MaxInt64)
	if len(s.queue) > 0 && s.queue[0].started > s.now {
		length = s.queue[0].started - s.now
	}
	if len(s.running) == 0 {
		return length
	}
	for i := range s.running {
		length = min(length, s.running[i].until-s.now)
	}
	if s.node.MayEvict {
		length = min(length, record.Millis(min(max(s.policy.After/5, time.Second), time.Minute).Milliseconds()))
	}
	if s.lastStep > 0 {
		length = min(length, 4*s.lastStep)
	}
	s.lastStep = 0
	// The shortest grows while nothing starts or ends, so that a node that stays at the edge for days is soon done.
	for shortest := max(shortestStep, (s.now-s.changedAt)/10_000); s.mayHaveVictims(s.now+length, t); {
		if s.lastStep = max(length/2, shortest); s.lastStep >= length {
			break
		}
		length = s.lastStep
	}
	return length
}

// mayHaveVictims asks the policy about a node on which every container is at its worst before then.
func (s *simulation) mayHaveVictims(until record.Millis, t sharing.Totals) bool {
	needed := t.ReserveBytes
	for i := range s.running {
		held, growth := s.running[i].mostUntil(until)
		needed += held + growth // a second's, which is further than the policy looks ahead
	}
	if needed <= t.PoolBytes {
		return false
	}
	s.scratch = append(s.scratch[:0], s.node.Containers...)
	for i := range s.scratch {
		s.scratch[i].HeldBytes, s.scratch[i].GrowthBytesPerSecond = s.running[i].mostUntil(until)
	}
	worst := s.node
	worst.Containers = s.scratch
	d := new(sharing.Policy).Decide(0, &worst)
	return len(d.Recall)+len(d.Evict) > 0
}
