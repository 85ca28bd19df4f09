package guard

import (
	"time"

	"yarnshim/internal/executor/clock"
	"yarnshim/internal/text/size"
)

const (
	crossingInterval = 10 * time.Millisecond // for a container that is about to pass its limit
	shortestInterval = 50 * time.Millisecond
	quietInterval    = clock.Tick // what it slows to, however near the limit, while nothing grows
	longestInterval  = time.Second

	fastestGrowth = 8 << 30   // bytes a second
	growthNoise   = 512 << 10 // a smaller rise between two readings is no growth

	intervalPerProcess = 500 * time.Microsecond // when every process is read, this keeps it to a few percent of a core
	crowdedInterval    = 5 * time.Second
)

// readingInterval decides how long to wait between readings.
type readingInterval struct {
	quiet time.Duration
	last  uint64
	at    time.Duration // of the last reading, by clock.Now
}

// isQuiet reports whether nothing has grown for about a second.
func (p *readingInterval) isQuiet() bool { return p.quiet == quietInterval }

// next is how long the container cannot, or probably will not, need to pass its limit.
func (p *readingInterval) next(now time.Duration, l rawReading, limit uint64) time.Duration {
	room, growth := size.Subtract(limit, l.likely), size.Subtract(l.likely, p.last)
	p.quiet = min(p.quiet+shortestInterval/2, quietInterval)
	if growth > growthNoise || p.quiet < shortestInterval {
		p.quiet = shortestInterval
	}
	wait := p.quiet
	if growth > growthNoise && p.last <= limit {
		seconds := (now - p.at).Seconds() * float64(room) / float64(growth) // until it passes the limit at this rate
		wait = max(crossingInterval, time.Duration(min(seconds, wait.Seconds())*float64(time.Second)))
	}
	p.last, p.at = l.likely, now
	return max(timeToGrow(room), wait, min(time.Duration(l.processes)*intervalPerProcess, crowdedInterval))
}

func timeToGrow(bytes uint64) time.Duration {
	return time.Duration(min(float64(bytes)/fastestGrowth, longestInterval.Seconds()) * float64(time.Second))
}

// secondPerGiB is a second for each GiB, which is a hundred times what it costs to read the smaps of that much.
func secondPerGiB(bytes uint64) time.Duration {
	return time.Duration(min(bytes>>30, 1<<20)) * time.Second
}
