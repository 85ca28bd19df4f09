package main

import (
	"syscall"
	"time"
	"unsafe"
)

// child says what a forked process does. It has no Go runtime, so it can only make raw system
// calls, from functions that never grow the stack.
type child struct {
	detach      bool // leave the session and the parent
	hop         bool // keep moving to a new pid
	tied        bool // die with the parent
	read, write []byte
	life        time.Duration
}

//go:nosplit
func (c *child) fork() int {
	if pid := rawFork(); pid != 0 {
		return pid
	}
	if c.tied {
		_, _, _ = syscall.RawSyscall(syscall.SYS_PRCTL, syscall.PR_SET_PDEATHSIG, uintptr(syscall.SIGKILL), 0)
	}
	if c.detach {
		raw(syscall.SYS_SETSID, 0)
		if rawFork() != 0 {
			raw(syscall.SYS_EXIT_GROUP, 0)
		}
	}
	for hops := 0; c.hop && hops < 200_000; hops++ {
		if rawFork() != 0 {
			raw(syscall.SYS_EXIT_GROUP, 0)
		}
		raw(syscall.SYS_SETSID, 0)
	}
	if c.hop {
		_, _, _ = syscall.RawSyscall(syscall.SYS_WRITE, 1, uintptr(unsafe.Pointer(unsafe.StringData("outran\n"))), 7)
	}
	read(c.read)
	write(c.write)
	life := syscall.Timespec{Sec: int64(c.life / time.Second), Nsec: int64(c.life % time.Second)}
	_, _, _ = syscall.RawSyscall(syscall.SYS_NANOSLEEP, uintptr(unsafe.Pointer(&life)), 0, 0)
	return raw(syscall.SYS_EXIT_GROUP, 0)
}

//go:nosplit
func rawFork() int { return raw(syscall.SYS_CLONE, uintptr(syscall.SIGCHLD)) }

//go:nosplit
func raw(call, arg uintptr) int {
	result, _, _ := syscall.RawSyscall6(call, arg, 0, 0, 0, 0, 0)
	return int(result)
}

// withChildren forks n children, holds, and then ends them.
func (j job) withChildren(n int, c child) {
	c.life = j.hold + 10*time.Minute
	pids := make([]int, n)
	for i := range pids {
		if pids[i] = c.fork(); pids[i] < 0 {
			check(syscall.EAGAIN)
		}
	}
	j.wait()
	for _, pid := range pids {
		check(syscall.Kill(pid, syscall.SIGKILL))
	}
}

func reap(pid int) { must(syscall.Wait4(pid, nil, 0, nil)) }
