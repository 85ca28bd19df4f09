package procfs

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"strconv"
	"time"

	"golang.org/x/sys/unix"
)

// Process is what a process's stat file says. Reading it takes none of the process's memory locks.
type Process struct {
	PID, Parent, Group int
	Name               string        // chosen by the process: any bytes
	State              byte          // R, S, D, T, Z and so on
	Started            time.Duration // since boot
	Forked             bool          // it has run no program of its own since fork
	RSSBytes           uint64
	CPU                time.Duration // its own, and that of the children it has waited for

	// Thread is a thread that has the process's memory. It is 0 for one that is exiting or has exited.
	Thread int
}

const (
	forkedFlag = 0x40                  // PF_FORKNOEXEC
	clockTick  = 10 * time.Millisecond // USER_HZ is 100 on every architecture that Go supports
)

// Process reads one process.
func (f FS) Process(pid int) (Process, error) {
	p, threads, err := readStat(f.dir(pid), pid)
	if err != nil || p.Thread != 0 || threads < 2 {
		return p, err
	}
	// A main thread that has exited shows no memory, though the others still use it.
	tids, err := numbered(f.dir(pid) + "/task")
	for _, tid := range tids {
		if t, _, err := readStat(f.threadDir(pid, tid), tid); err == nil && t.Thread != 0 {
			p.Thread, p.State, p.RSSBytes = tid, t.State, t.RSSBytes
			break
		}
	}
	return p, err
}

func (f FS) threadDir(pid, tid int) string { return f.dir(pid) + "/task/" + strconv.Itoa(tid) }

// memoryDir is the folder whose files describe p's memory.
func (f FS) memoryDir(p Process) string {
	if p.Thread == 0 || p.Thread == p.PID {
		return f.dir(p.PID)
	}
	return f.threadDir(p.PID, p.Thread)
}

func readStat(dir string, id int) (p Process, threads int, err error) {
	// This is read more than any other file, and os.ReadFile would make ten system calls.
	fd, err := unix.Open(dir+"/stat", unix.O_RDONLY|unix.O_CLOEXEC, 0)
	if err != nil {
		return p, 0, &os.PathError{Op: "open", Path: dir + "/stat", Err: err}
	}
	defer unix.Close(fd)
	var text [1024]byte // the fields that we need end within 600 bytes
	n, err := unix.Read(fd, text[:])
	if err == nil {
		p, threads, err = parseStat(text[:n], id)
	}
	if err != nil {
		return Process{}, 0, fmt.Errorf("%s/stat: %w", dir, err)
	}
	return p, threads, nil
}

func parseStat(text []byte, id int) (p Process, threads int, err error) {
	// The name may itself hold brackets, spaces and newlines.
	open, end := bytes.IndexByte(text, '('), bytes.LastIndexByte(text, ')')
	if open < 0 || end < open {
		return p, 0, errors.New("no process name")
	}
	fields := bytes.Fields(text[end+1:])
	if len(fields) < 22 {
		return p, 0, errors.New("too few fields")
	}
	field := func(number int) int64 { // numbered as in proc(5)
		n, bad := strconv.ParseInt(string(fields[number-3]), 10, 64)
		err = errors.Join(err, bad)
		return n
	}
	p = Process{
		PID: id, Parent: int(field(4)), Group: int(field(5)),
		Name: string(text[open+1 : end]), State: fields[0][0],
		Started:  time.Duration(field(22)) * clockTick,
		CPU:      time.Duration(field(14)+field(15)+field(16)+field(17)) * clockTick,
		Forked:   field(9)&forkedFlag != 0,
		RSSBytes: uint64(max(field(24), 0)) * uint64(os.Getpagesize()),
	}
	if field(23) != 0 {
		p.Thread = id
	}
	threads = int(field(20))
	return p, threads, err
}
