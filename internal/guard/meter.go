package guard

import (
	"errors"
	"io/fs"
	"runtime"
	"time"

	"golang.org/x/sys/unix"

	"yarnshim/cgroup"
	"yarnshim/procfs"
)

// meter takes the readings of one container.
type meter struct {
	container  Container
	accounting Accounting
	proc       procfs.FS
}

// counted is a container that the kernel keeps totals for.
type counted interface {
	Counters() (cgroup.Counters, error)
}

// look reads the cgroup's counters. They do not bound Hadoop's formulas, which count file pages and
// count shared pages repeatedly, so for those, and where there is no cgroup, it reads every process.
func (m meter) look() (look, error) {
	if group, ok := m.container.(counted); ok && m.accounting == Smaps {
		c, err := group.Counters()
		return lookAtCounters(c, runtime.NumCPU()), err
	}
	members, err := m.members()
	l := look{processes: len(members)}
	for _, p := range members {
		bytes := p.RSSBytes
		if m.accounting == Smaps {
			bytes, _ = m.proc.HeldAtMost(p) // it can only have exited: stat was readable
		}
		l.most += bytes
	}
	l.likely = l.most
	return l, err
}

// members lists the processes to charge. Those that could be read are returned even with an error.
func (m meter) members() (members []procfs.Process, err error) {
	pids, err := m.container.Pids()
	for _, pid := range pids {
		p, failed := m.proc.Process(pid)
		if failed != nil && !procfs.Vanished(failed) && err == nil {
			err = failed
		}
		if failed == nil && p.Thread != 0 && !m.excused(p) {
			members = append(members, p)
		}
	}
	return members, err
}

// excused spares a fork that would count its parent's memory a second time. One made by vfork has the
// very same mappings. Hadoop's formulas double any fork, so, like Hadoop, they wait to see if it lasts.
func (m meter) excused(p procfs.Process) bool {
	if !p.Forked {
		return false
	}
	const sameMemory = 1 // KCMP_VM
	order, _, errno := unix.Syscall6(unix.SYS_KCMP, uintptr(p.PID), uintptr(p.Parent), sameMemory, 0, 0, 0)
	return errno == 0 && order == 0 || m.accounting != Smaps && Fleeting(p)
}

// Members lists the processes whose memory is held, and with an error those that could be read.
func Members(c Container) ([]procfs.Process, error) {
	return meter{c, Smaps, procfs.FS{Root: "/proc"}}.members()
}

// Fleeting reports whether p is a fork too young for Hadoop's formulas to count.
func Fleeting(p procfs.Process) bool {
	return p.Forked && readClock(unix.CLOCK_BOOTTIME)-p.Started < time.Second
}

// scan is one reading of every process's smaps.
type scan struct {
	usage     procfs.Usage
	processes []Share
	cost      time.Duration // CPU time
	err       error         // the figures then cover the processes that could be read
}

// scan can block for as long as a job likes, so it runs beside the enforcement loop.
func (m meter) scan() (s scan) {
	reader, err := m.proc.SmapsReader()
	if err != nil {
		return scan{err: err}
	}
	members, err := m.members()
	s.err = err
	usages := make([]procfs.Usage, len(members))
	for i, p := range members {
		if usages[i], err = reader.Usage(p); err != nil && !procfs.Vanished(err) {
			s.err = explainUnreadable(err)
		}
	}
	for i, p := range members {
		// One that has exited or run another program meanwhile left its share of each page to the others,
		// which may have been read with it.
		if now, err := m.proc.Process(p.PID); err == nil && now.Thread != 0 && now.Forked == p.Forked {
			s.usage.Add(usages[i])
			s.processes = append(s.processes, Share{p.PID, p.Name, m.accounting.charge(usages[i])})
		}
	}
	return s
}

func explainUnreadable(err error) error {
	if errors.Is(err, fs.ErrPermission) {
		return errors.New("a process runs with other privileges, so its smaps cannot be read")
	}
	return err
}

// Cost runs work, and returns the CPU time that it took.
func Cost(work func()) time.Duration {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	start := readClock(unix.CLOCK_THREAD_CPUTIME_ID)
	work()
	return readClock(unix.CLOCK_THREAD_CPUTIME_ID) - start
}

func readClock(id int32) time.Duration {
	var t unix.Timespec
	_ = unix.ClockGettime(id, &t) // cannot fail for a valid clock
	return time.Duration(t.Nano())
}

// background starts a scan.
func (m meter) background() <-chan scan {
	done := make(chan scan, 1)
	go func() {
		var s scan
		cost := Cost(func() { s = m.scan() })
		s.cost = cost
		done <- s
	}()
	return done
}
