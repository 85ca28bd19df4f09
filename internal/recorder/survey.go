package recorder

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"yarnshim/internal/guard"
	"yarnshim/internal/record"
	"yarnshim/procfs"
)

// member is one of the container's processes.
type member struct {
	procfs.Process
	kind record.Kind
}

func kindOf(proc procfs.FS, p procfs.Process) record.Kind {
	program, err := proc.Program(p) // the process's own name is a script's, or one that it chose
	if err != nil {
		program = p.Name
	}
	switch {
	case program == "java" && !p.Forked:
		return record.Java
	case strings.HasPrefix(program, "python"), strings.HasPrefix(program, "pypy"), strings.HasPrefix(program, "platform-python"):
		return record.Python
	}
	return record.Other
}

// survey returns the latest sample, with the figures that it has brought up to date.
func (in *inspector) survey() (now record.Sample) {
	processes, _ := guard.Members(in.r.Container) // the guard reports what cannot be read
	in.members = in.members[:0]
	rss, cpu := uint64(0), reapedCPU()
	for _, p := range processes {
		in.members = append(in.members, member{p, kindOf(in.proc, p)})
		if cpu += p.CPU; !guard.Fleeting(p) {
			rss += p.RSSBytes
		}
	}
	in.r.update(func() {
		if len(processes) > 0 {
			used := max(0, cpu-in.r.latest.CPU.Duration())
			in.r.cpuPercent = uint64(100 * used / max(in.age()-in.pace.surveyed, shortestGap))
			in.r.latest.RSS, in.r.latest.CPU = rss, in.r.latest.CPU+record.Millis(used.Milliseconds())
			in.r.charged(guard.RSS, rss)
		}
		now = in.r.latest
	})
	in.readCounters()
	in.followJVMs()
	return now
}

// reapedCPU is that of the orphans which we have waited for.
func reapedCPU() time.Duration {
	var used unix.Rusage
	_ = unix.Getrusage(unix.RUSAGE_CHILDREN, &used) // cannot fail
	return time.Duration(used.Utime.Nano() + used.Stime.Nano())
}

const mostListed = 10 // processes, or mappings

// leftovers runs on the guard's loop, so it reads only what waits for no lock. Shared pages count in full.
func leftovers(c guard.Container) (left []record.Process) {
	proc := procfs.FS{Root: "/proc"}
	pids, _ := c.Pids()
	for _, pid := range pids[:min(len(pids), 10*mostListed)] {
		if p, err := proc.Process(pid); err == nil && p.Thread != 0 {
			held, _ := proc.HeldAtMost(p)
			left = append(left, record.Process{PID: pid, Name: name(p), Kind: kindOf(proc, p), HeldBytes: held})
		}
	}
	return largest(left, func(p record.Process) uint64 { return p.HeldBytes })
}

func name(p procfs.Process) string { return strings.ToValidUTF8(p.Name, "?") }

func largest[T any](list []T, bytes func(T) uint64) []T {
	slices.SortStableFunc(list, func(a, b T) int { return cmp.Compare(bytes(b), bytes(a)) })
	return list[:min(len(list), mostListed)]
}
