package state

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"time"

	"golang.org/x/sys/unix"

	"yarnshim/cgroup"
	"yarnshim/internal/executor/clock"
	"yarnshim/internal/executor/signals"
)

// An entry's file is a fixed header, and then JSON lines of which the last whole one counts. The
// header's fields are overwritten in place, which works on a full disk. A supervisor and the signal
// call that stops it can be of different releases, so the offsets never change within a format.
const (
	formatLine = "yarnshim-state 1\n"
	header     = formatLine + "beat 000000000000\nterm 0\nkill 0\n"

	heartbeatAt, heartbeatDigits = len(formatLine + "beat "), 12
	termAt                       = heartbeatAt + heartbeatDigits + len("\nterm ")
	killAt                       = termAt + len("0\nkill ")
)

// ErrNewer is the error for an entry in a format that this release does not know.
var ErrNewer = errors.New("written by a newer yarnshim")

// Container is what other calls need to know about a running container.
type Container struct {
	RunAs     string `json:"run_as"`
	User      string `json:"user"`
	CallerUID int    `json:"caller_uid"`
	CallerGID int    `json:"caller_gid"`
	PIDFile   string `json:"pid_file"`

	Supervisor        int           `json:"supervisor"`
	SupervisorStarted time.Duration `json:"supervisor_started_ns"` // tells it from a later process with its pid
	Leader            int           `json:"leader"`
	Cgroup            *cgroup.Place `json:"cgroup,omitempty"` // stored before it is made

	OverLimit bool `json:"condemned,omitempty"` // it is being killed for memory
	Reported  bool `json:"reported,omitempty"`  // its status has been given, and only clean-up is left

	Recorder signals.Process `json:"recorder,omitzero"` // noted only where there is no cgroup

	// Docker says that its processes are Docker's children. Leader and Cgroup are unset until they have been found.
	Docker bool `json:"docker,omitempty"`
	// Observed says that a Docker container was launched under observe. It then outlives its supervisor.
	Observed bool `json:"observed,omitempty"`
}

// SupervisorProcess is the supervisor, and no later process with its pid.
func (c Container) SupervisorProcess() signals.Process {
	return signals.Process{PID: c.Supervisor, Started: c.SupervisorStarted}
}

// Entry is one container's open file.
type Entry struct {
	ID string
	Container

	file *os.File
}

// Save stores the entry's Container.
func (e *Entry) Save() error {
	line, err := json.Marshal(e.Container)
	if err != nil {
		return err
	}
	end, err := e.file.Seek(0, io.SeekEnd)
	if end == 0 {
		line = append([]byte(header), line...)
	}
	if err == nil {
		_, err = e.file.Write(append(line, '\n'))
	}
	return err
}

// Load reads the entry's Container again.
func (e *Entry) Load() error {
	text := bytes.NewBuffer(make([]byte, 0, 3<<10))
	_, err := text.ReadFrom(io.NewSectionReader(e.file, 0, 1<<20))
	if err == nil {
		e.Container, err = parse(text.Bytes())
	}
	return err
}

// parse gives the zero Container for a file whose first line was never finished.
func parse(text []byte) (c Container, err error) {
	if len(text) >= len(formatLine) && !bytes.HasPrefix(text, []byte(formatLine)) {
		return c, ErrNewer
	}
	for _, line := range slices.Backward(slices.Collect(bytes.Lines(text[min(len(header), len(text)):]))) {
		var last Container
		if json.Unmarshal(line, &last) == nil {
			return last, nil
		}
	}
	return c, nil
}

// Stop is what YARN has asked of a container.
type Stop struct{ Term, Kill bool }

// Asked reports whether either signal was sent.
func (s Stop) Asked() bool { return s.Term || s.Kill }

// Stop reads what has been asked so far.
func (e *Entry) Stop() Stop { return Stop{e.field(termAt, 1) == 1, e.field(killAt, 1) == 1} }

// RecordSignal records SIGTERM or SIGKILL, and ignores other signals.
func (e *Entry) RecordSignal(sig unix.Signal) error {
	switch sig {
	case unix.SIGTERM:
		return e.setField(termAt, "1")
	case unix.SIGKILL:
		return e.setField(killAt, "1")
	}
	return nil
}

// Heartbeat says that the enforcement loop is running.
func (e *Entry) Heartbeat() {
	_ = clock.WriteAt(e.file, fmt.Appendf(nil, "%0*d", heartbeatDigits, uptime()), int64(heartbeatAt))
}

// StopHeartbeat says that no heartbeat is due.
func (e *Entry) StopHeartbeat() {
	if e.field(heartbeatAt, heartbeatDigits) != 0 {
		_ = e.setField(heartbeatAt, fmt.Sprintf("%0*d", heartbeatDigits, 0))
	}
}

// StuckAfter is how long an enforcement loop may miss its heartbeats, which come every few seconds.
const StuckAfter = 30 * time.Second

// Stuck reports whether the supervisor has missed its heartbeats. After the whole machine was paused, every supervisor
// has. So the first call that finds it so only notes the time, as a negative heartbeat, and a later call decides.
func (e *Entry) Stuck() bool {
	const secondsToRecover = 6
	heartbeat := e.field(heartbeatAt, heartbeatDigits)
	if heartbeat > 0 && time.Duration(uptime()-heartbeat)*time.Second > StuckAfter {
		_ = e.setField(heartbeatAt, fmt.Sprintf("%0*d", heartbeatDigits, -uptime()))
	}
	return heartbeat < 0 && uptime()+heartbeat > secondsToRecover
}

// uptime is in seconds, is never 0, and does not jump when the clock is set.
func uptime() int64 { return int64(clock.Now()/time.Second) + 1 }

func (e *Entry) field(at, digits int) int64 {
	text := make([]byte, digits)
	_, _ = e.file.ReadAt(text, int64(at)) // a short file reads as 0
	n, _ := strconv.ParseInt(string(text), 10, 64)
	return n
}

func (e *Entry) setField(at int, text string) error {
	_, err := e.file.WriteAt([]byte(text), int64(at))
	return err
}

// Remove deletes the entry. Only the holder of its lock may.
func (e *Entry) Remove() error { return os.Remove(e.file.Name()) }

// Close lets go of the entry, and of its lock.
func (e *Entry) Close() { e.file.Close() }
