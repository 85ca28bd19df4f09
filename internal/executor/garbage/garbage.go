// Package garbage keeps the heap of a supervisor or a recorder small. Left to itself, the runtime keeps at least a MiB
// of garbage, and a node has two such processes for each container.
package garbage

import (
	"runtime"
	"runtime/debug"
	"time"
)

// worthCollecting is the least garbage that a collection is made for. One takes as long as a hundred readings.
const worthCollecting = 96 << 10

// Collector decides when to collect. The zero value is ready to use.
type Collector struct {
	lookedAt  time.Duration
	allocated uint64 // in all, at the last collection
}

// CollectIfDue takes the container's age, and does not wait for the collection. It looks at the heap each time that
// the age has grown by half, and later once a minute. It leaves alone a container that is so new that it may be
// about to end.
func (c *Collector) CollectIfDue(age time.Duration) {
	if age-c.lookedAt < min(max(c.lookedAt/2, time.Second), time.Minute) {
		return
	}
	c.lookedAt = age
	runtime.MemProfileRate = 0 // nothing reads the heap profile, and its table would keep growing
	var heap runtime.MemStats
	runtime.ReadMemStats(&heap)
	if heap.TotalAlloc-c.allocated >= worthCollecting {
		c.allocated = heap.TotalAlloc
		go debug.FreeOSMemory()
	}
}
