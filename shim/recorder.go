package shim

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"sync"
	"syscall"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"

	"yarnshim/internal/executor/clock"
	"yarnshim/internal/executor/garbage"
	"yarnshim/internal/executor/guard"
	"yarnshim/internal/executor/identity"
	"yarnshim/internal/executor/messages"
	"yarnshim/internal/executor/signals"
	"yarnshim/internal/text/size"
)

const (
	recorderTimeout = 5 * time.Second // for each answer
	mostUnsentBytes = 64 << 10
)

// recorder is the supervisor's end of the connection to yarnshim-recorder. It is the guard's observer and its log.
// Sending never waits, and all methods work when the process is missing, dead or stopped.
type recorder struct {
	process signals.Process
	fault   error // why it is not used, or no longer

	replyPipe *os.File
	replies   [messages.ReplyCount + 1]reply // the last stands for its exit

	mu            sync.Mutex
	messageSocket int // -1 while there is none
	unsent        bytes.Buffer

	startedAt time.Duration     // by clock.Now
	garbage   garbage.Collector // the supervisor's own, which comes mostly from readings

	sent, skipped     guard.Reading
	sentAt, skippedAt time.Duration // skippedAt is 0 unless the last reading was skipped
	highest           uint64        // of held memory, since sentAt
}

// reply is set when settled closes. It is nil if the recorder ended without giving it.
type reply struct {
	settled chan struct{}
	content []byte
}

func newRecorder() *recorder {
	r := &recorder{messageSocket: -1, startedAt: clock.Now()}
	for kind := range r.replies {
		r.replies[kind].settled = make(chan struct{})
	}
	return r
}

// start runs the program with the job's rights to files. Its real uid is not the job's, and it makes that its saved
// uid too before it says that it is ready. From then on the job can neither signal nor trace it.
func (r *recorder) start(program string, job identity.User, realUID int, files [messages.FDCount]*os.File) error {
	// Messages go through a socket, because a pipe's reader can hold a lock that its writer waits for.
	var in [2]int
	out, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC|unix.SOCK_NONBLOCK, 0)
	if err != nil {
		return err
	}
	if err := errors.Join(unix.Shutdown(out[1], unix.SHUT_RD),
		unix.Pipe2(in[:], unix.O_CLOEXEC|unix.O_NONBLOCK)); err != nil {
		return err
	}
	defer unix.Close(out[0])
	defer unix.Close(in[1])
	r.messageSocket, r.replyPipe = out[1], os.NewFile(uintptr(in[0]), "replies")
	null, err := os.OpenFile(os.DevNull, os.O_RDWR, 0)
	if err != nil {
		return err
	}
	defer null.Close()
	attr := &syscall.ProcAttr{Env: ownEnvironment(), Sys: &syscall.SysProcAttr{Setsid: true}}
	for _, file := range files {
		attr.Files = append(attr.Files, cmp.Or(file, null).Fd())
	}
	attr.Files[messages.MessagesFD], attr.Files[messages.RepliesFD] = uintptr(out[0]), uintptr(in[1])
	var pid int
	err = job.StartAs(realUID, func() (err error) {
		_ = unix.Prctl(unix.PR_SET_TIMERSLACK, timerSlack, 0, 0, 0) // only its CPU time depends on this
		pid, err = syscall.ForkExec(program, []string{program}, attr)
		return err
	})
	if err != nil {
		return fmt.Errorf("%q: %w", program, err)
	}
	r.process, err = signals.Identify(pid)
	unshielded := os.WriteFile(fmt.Sprintf("/proc/%d/oom_score_adj", pid), []byte("0"), 0)
	if os.Geteuid() != 0 { // we had no protection to pass on, and may lack the right to lower a score
		unshielded = nil
	}
	return errors.Join(err, unshielded, signals.KillGroupWhenWeDie(pid))
}

func (r *recorder) readReplies() {
	var err error
	for kind := range r.replies {
		if err == nil {
			var content []byte
			if content, err = messages.ReadReply(r.replyPipe, kind); err == nil {
				r.replies[kind].content = content
			}
		}
		close(r.replies[kind].settled)
	}
}

// await gives up on the recorder for good if a reply does not come.
func (r *recorder) await(kind int) []byte {
	for deadline := time.Now().Add(recorderTimeout); r.fault == nil; {
		select {
		case <-r.replies[kind].settled:
			if r.replies[kind].content != nil {
				return r.replies[kind].content
			}
			r.stop(errors.New("it ended early"))
		case <-time.After(20 * time.Millisecond):
			r.flush()
			if time.Now().After(deadline) {
				r.stop(fmt.Errorf("it gave no answer in %v", recorderTimeout))
			}
		}
	}
	return nil
}

func (r *recorder) stop(reason error) {
	r.fault = reason
	r.process.Signal(unix.SIGKILL)
	r.replyPipe.Close()
}

// add holds a message back until the next flush. If the recorder is far behind, readings and log lines are dropped.
func (r *recorder) add(m messages.Message) {
	r.mu.Lock()
	defer r.mu.Unlock()
	dispensable := m.Reading != nil || m.Log != nil
	if r.messageSocket >= 0 && (r.unsent.Len() < mostUnsentBytes || !dispensable) {
		m.At = cmp.Or(m.At, clock.Now())
		_ = json.NewEncoder(&r.unsent).Encode(m) // every message can be encoded
	}
}

// flush writes what the socket has room for. The call is raw, since waking the runtime's monitor thread costs more.
func (r *recorder) flush() {
	r.mu.Lock()
	defer r.mu.Unlock()
	if text := r.unsent.Bytes(); len(text) > 0 {
		n, _, errno := unix.RawSyscall(unix.SYS_WRITE, uintptr(r.messageSocket), uintptr(unsafe.Pointer(&text[0])),
			uintptr(len(text)))
		if errno == 0 {
			r.unsent.Next(int(n))
		}
	}
}

func (r *recorder) send(m messages.Message) {
	r.add(m)
	r.flush()
}

// OnReading sends a steady container's readings once in each SlowTick, because encoding one and waking the recorder
// cost more than taking it. Of those in between, it keeps each new highest, and the last before a change.
func (r *recorder) OnReading(reading guard.Reading) {
	now, before, held := clock.Now(), r.sent.Held.Bytes, reading.Held.Bytes
	r.garbage.OnReading(now - r.startedAt)
	changed := max(before, held)-min(before, held) > max(before/100, size.MiB) || reading.Limits != r.sent.Limits
	if changed && r.skippedAt != 0 {
		r.add(messages.Message{At: r.skippedAt, Reading: new(r.skipped)})
	}
	r.skippedAt = 0
	switch {
	case changed || now/clock.SlowTick != r.sentAt/clock.SlowTick:
		r.sent, r.sentAt, r.highest = reading, now, held
		r.send(messages.Message{Reading: new(reading), ReapedCPU: guard.ReapedCPU()})
	case held > r.highest:
		r.highest = held
		r.add(messages.Message{Reading: new(reading)})
	default:
		r.skipped, r.skippedAt = reading, now
	}
}

func (r *recorder) OnWouldKill(o guard.Overrun) { r.send(messages.Message{Spared: &o}) }

func (r *recorder) OnStopped() <-chan struct{} {
	r.send(messages.Message{Stopped: true})
	return r.replies[messages.Examined].settled
}

func (r *recorder) OnEnded() <-chan struct{} {
	r.send(messages.Message{Ended: true})
	return r.replies[messages.Examined].settled
}

func (r *recorder) Info(text string, pairs ...any) { r.log(false, text, pairs) }
func (r *recorder) Warn(text string, pairs ...any) { r.log(true, text, pairs) }

func (r *recorder) log(warning bool, text string, pairs []any) {
	for i, value := range pairs {
		if err, ok := value.(error); ok {
			pairs[i] = err.Error()
		}
	}
	r.send(messages.Message{Log: &messages.Log{Warning: warning, Text: text, Fields: pairs}})
}
