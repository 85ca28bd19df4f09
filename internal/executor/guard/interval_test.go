package guard

import (
	"testing"
	"time"
)

func TestPace(t *testing.T) {
	var p readingInterval
	var quiet time.Duration
	for range 20 {
		quiet = p.next(0, rawReading{likely: 500 * mib}, 512*mib)
	}
	for name, c := range map[string][2]time.Duration{
		"quiet near the limit":  {quiet, quietInterval},
		"growing again":         {p.next(quiet, rawReading{likely: 505 * mib}, 512*mib), shortestInterval},
		"at the limit in 25 ms": {p.next(quiet+100*time.Millisecond, rawReading{likely: 509 * mib}, 510*mib), 25 * time.Millisecond},
		"just past the limit":   {p.next(time.Second, rawReading{likely: 513 * mib}, 512*mib), crossingInterval},
		"growing on, observed":  {p.next(time.Second, rawReading{likely: 600 * mib}, 512*mib), shortestInterval},
		"4 GiB to go":           {new(readingInterval).next(0, rawReading{}, 4096*mib), 500 * time.Millisecond},
		"no limit":              {new(readingInterval).next(0, rawReading{}, Limits{}.LimitBytes()), longestInterval},
		"10,000 processes":      {new(readingInterval).next(0, rawReading{processes: 10000}, mib), crowdedInterval},
	} {
		if c[0] != c[1] {
			t.Errorf("%s: %v, want %v", name, c[0], c[1])
		}
	}
}

func TestCostlyScansAreSpacedFurtherApart(t *testing.T) {
	for name, c := range map[string]struct {
		limit     uint64
		cost, gap time.Duration
	}{
		"cheap":               {512 * mib, time.Millisecond, time.Second},
		"costly":              {220 << 30, 1500 * time.Millisecond, 150 * time.Second},
		"costly for its size": {512 * mib, 500 * time.Millisecond, 10 * time.Second},
	} {
		due := func(age time.Duration) bool {
			return new(smapsChecker).scanDue(rawReading{most: c.limit + 1}, c.limit, lastScan{age, c.cost})
		}
		if due(c.gap-1) || !due(c.gap) {
			t.Errorf("%s: the next scan is not due after exactly %v", name, c.gap)
		}
	}
}
