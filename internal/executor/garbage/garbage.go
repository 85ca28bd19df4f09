// Package garbage keeps the heap of a supervisor or a recorder small. Left to itself, the runtime keeps at least a MiB
// of garbage, and a node has two such processes for each container.
package garbage

import (
	"runtime"
	"runtime/debug"
	"time"
)

// A steady container has this many readings in just under two minutes, when the runtime would collect by itself.
const readingsPerCollection = 38

// Collector decides when to collect. The zero value is ready to use.
type Collector struct {
	collectedAt time.Duration
	readings    int // since then
}

// OnReading takes the container's age, and starts a collection if one is due. The first comes after a second, since a
// newer container may be about to end. Later ones are at least a minute apart, since each costs a dozen readings.
func (c *Collector) OnReading(age time.Duration) {
	c.readings++
	dueAgain := age-c.collectedAt >= time.Minute && c.readings >= readingsPerCollection
	if age < time.Second || c.collectedAt > 0 && !dueAgain {
		return
	}
	c.collectedAt, c.readings = age, 0
	runtime.MemProfileRate = 0 // nothing reads the heap profile, and its table would keep growing
	go debug.FreeOSMemory()
}
