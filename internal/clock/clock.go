// Package clock times the work that a supervisor repeats for as long as its container lives.
//
// That work is little, so most of its cost is in waking up. A wake-up here is one thread's, where one of
// Go's timers takes four, and the supervisors of a node wake together.
package clock

import "time"

// Since is how long ago t was.
func Since(t time.Time) time.Duration { return time.Since(t) * speed }
