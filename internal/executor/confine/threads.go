package confine

import (
	"runtime"
	"sync"
)

// reservedThreads covers all that a supervisor can have in a system call at once: the guard's loop, the runtime's
// poller, its signal handler and its next goroutine; the wait for children; two scans and a reclaim; the size and the
// cfg; the job's two streams; the verdict, the record and the spool; and a stop. Setting a threshold takes one too, but
// never at the same time as the verdict, the record and the spool.
const reservedThreads = 16

// ReserveThreads has the runtime start threads that it then keeps idle. A Go program dies if it needs a thread and
// cannot get one, and any job on the node can use up the pids.
func ReserveThreads() {
	var locked, unlocked sync.WaitGroup
	locked.Add(reservedThreads)
	for range reservedThreads {
		unlocked.Go(func() {
			runtime.LockOSThread()
			defer runtime.UnlockOSThread()
			locked.Done()
			locked.Wait()
		})
	}
	unlocked.Wait()
}
