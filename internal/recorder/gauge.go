package recorder

import "yarnshim/internal/guard"

// gauge estimates held memory from a cheap reading's bounds, and from where the last scan fell between them.
type gauge struct {
	reading guard.Reading // the latest

	unlisted uint64  // held, though the counters could not show it: locked, or freed lazily and used again
	excess   float64 // with no cgroup, the part of the upper bound that was pages counted twice
}

func (g *gauge) held(r guard.Reading) uint64 {
	if g.reading = r; r.Counters == nil {
		return uint64(float64(r.MostBytes) * (1 - g.excess))
	}
	return min(r.MostBytes, r.LeastBytes+g.unlisted)
}

// calibrate takes a scan's total, and the reading from before that scan. Growth meanwhile teaches nothing.
func (g *gauge) calibrate(before guard.Reading, scanned uint64) {
	after := g.reading
	if after.Counters != nil {
		least := max(before.LeastBytes, after.LeastBytes)
		g.unlisted = min(scanned-min(scanned, least), after.MostBytes-after.LeastBytes)
	} else if most := min(before.MostBytes, after.MostBytes); most > 0 {
		g.excess = max(0, 1-float64(scanned)/float64(most))
	}
}
