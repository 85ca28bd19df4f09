package state

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// heartbeatLate is when a supervisor is looked at more closely. Its heartbeats come at least every 3 s.
const heartbeatLate = 4 * time.Second

// Each goes through the entries that this release can read. It calls working for each whose supervisor holds its lock
// and is on time with its heartbeats, and visit for every other. An orphan is locked for the visit.
func (d Dir) Each(working func(id string, leader int), visit func(e *Entry, orphan bool)) error {
	dir, err := os.Open(d.path)
	if err != nil {
		return err
	}
	defer dir.Close()
	files, err := dir.ReadDir(0)
	buffer, now := make([]byte, 8<<10), uptime()
	for _, file := range files {
		d.expireReservation(file)
		id := file.Name()
		if !strings.HasPrefix(id, "container_") {
			continue
		}
		if leader := leaderIfWorking(readIfLocked(dir, id, buffer), now); leader > 0 {
			working(id, leader)
		} else if failed := d.visit(id, visit); !errors.Is(failed, fs.ErrNotExist) && !errors.Is(failed, ErrNewer) {
			err = errors.Join(err, failed)
		}
	}
	return err
}

func (d Dir) visit(id string, visit func(e *Entry, orphan bool)) error {
	e, err := d.open(id, 0)
	if err != nil {
		return err
	}
	defer e.Close()
	orphan := e.Lock()
	if err = e.Load(); err == nil {
		visit(e, orphan)
	}
	return err
}

// readIfLocked gives an entry's whole text if another process holds its lock, and else nothing. Every call to the
// executor does this for every container, so it makes no more system calls than it must.
func readIfLocked(dir *os.File, id string, buffer []byte) []byte {
	fd, err := unix.Openat(int(dir.Fd()), id, unix.O_RDWR|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil
	}
	defer unix.Close(fd)
	if !errors.Is(unix.Flock(fd, unix.LOCK_EX|unix.LOCK_NB), unix.EWOULDBLOCK) {
		return nil
	}
	n, err := unix.Read(fd, buffer)
	if err != nil || n == len(buffer) {
		return nil
	}
	return buffer[:n]
}

// leaderIfWorking gives 0 unless the heartbeat is on time. It finds the leader without decoding the JSON, which for
// a full node would take longer than the rest of a call. No string can hold the key, since its quotes would be escaped.
func leaderIfWorking(text []byte, now int64) int {
	const key = `"leader":`
	at := bytes.LastIndex(text, []byte(key))
	if at < len(header) || !bytes.HasPrefix(text, []byte(formatLine)) || text[len(text)-1] != '\n' {
		return 0
	}
	heartbeat, _ := strconv.ParseInt(string(text[heartbeatAt:][:heartbeatDigits]), 10, 64)
	if heartbeat <= 0 || now-heartbeat > int64(heartbeatLate/time.Second) {
		return 0
	}
	value := text[at+len(key):]
	leader, _ := strconv.Atoi(string(value[:bytes.IndexAny(value, ",}\n")]))
	return leader
}
