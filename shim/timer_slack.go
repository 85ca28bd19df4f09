package shim

import (
	"os"
	"strconv"
)

const timerSlack = 2_000_000 // nanoseconds

// setTimerSlack slows the runtime's monitor thread, which wakes every 20 µs while any other works. The
// guard's alarm has no slack. This comes after the job's fork, or the job would inherit it.
func setTimerSlack() {
	threads, _ := os.ReadDir("/proc/self/task")
	for _, thread := range threads {
		// Needs Linux 4.6, and root.
		_ = os.WriteFile("/proc/"+thread.Name()+"/timerslack_ns", []byte(strconv.Itoa(timerSlack)), 0)
	}
}
