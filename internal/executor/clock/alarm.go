package clock

import (
	"os"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// Alarm is a timer that can fire early, and never fires late on purpose. One goroutine may use it at a time.
//
// Its system calls are raw, since any other kind wakes the runtime's monitor thread. None of them can block.
type Alarm struct {
	C     chan struct{}
	file  *os.File // a timerfd, which the runtime's poller watches
	fd    uintptr
	timer *time.Timer // stands in if the kernel gives no timerfd
}

// NewAlarm returns an alarm that is not set. Close must be called.
func NewAlarm() *Alarm {
	a := &Alarm{C: make(chan struct{}, 1)}
	if !a.listen() {
		a.timer = time.AfterFunc(time.Hour, a.fire)
		a.timer.Stop()
	}
	return a
}

func (a *Alarm) listen() bool {
	fd, err := unix.TimerfdCreate(unix.CLOCK_MONOTONIC, unix.TFD_NONBLOCK|unix.TFD_CLOEXEC)
	if err != nil {
		return false
	}
	a.fd, a.file = uintptr(fd), os.NewFile(uintptr(fd), "alarm")
	poller, err := a.file.SyscallConn()
	if err == nil {
		err = a.file.SetDeadline(time.Time{}) // fails if the poller has not taken the file
	}
	if err != nil {
		return false
	}
	go func() {
		var expiries uint64
		_ = poller.Read(func(fd uintptr) (done bool) { // ends at Close
			if _, _, errno := unix.RawSyscall(unix.SYS_READ, fd, uintptr(unsafe.Pointer(&expiries)), 8); errno == 0 {
				a.fire()
			}
			return false
		})
	}()
	return true
}

func (a *Alarm) fire() {
	select {
	case a.C <- struct{}{}:
	default:
	}
}

// Set replaces the time at which the alarm fires. A wait of a Tick or more is cut back to end on one,
// and a wait of whole SlowTicks to end on a SlowTick.
func (a *Alarm) Set(wait time.Duration) {
	select {
	case <-a.C:
	default:
	}
	if a.timer != nil {
		a.timer.Reset(wait / speed)
		return
	}
	when := unix.ItimerSpec{Value: unix.NsecToTimespec(int64(due(Now(), wait) / speed))}
	// Cannot fail.
	_, _, _ = unix.RawSyscall6(unix.SYS_TIMERFD_SETTIME, a.fd, unix.TFD_TIMER_ABSTIME, uintptr(unsafe.Pointer(&when)),
		0, 0, 0)
}

func due(now, wait time.Duration) time.Duration {
	switch {
	case wait < Tick:
		return now + max(wait, 0)
	case wait%SlowTick == 0:
		return (now + wait).Truncate(SlowTick)
	}
	return (now + wait).Truncate(Tick)
}

// Close stops the alarm for good.
func (a *Alarm) Close() {
	a.file.Close()
	if a.timer != nil {
		a.timer.Stop()
	}
}
