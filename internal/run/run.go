// Package run guards one command, with the code that guards a container.
package run

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"sync/atomic"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"yarnshim/internal/diagnose"
	"yarnshim/internal/guard"
	"yarnshim/internal/logging"
	"yarnshim/internal/recorder"
	"yarnshim/internal/signals"
	"yarnshim/internal/stage"
)

// Exit statuses of our own. They are those of timeout and env.
const (
	Failed        = 125
	cannotExecute = 126
	notFound      = 127
)

// grace is how long the rest of a command may outlast its leader after SIGTERM.
const grace = 30 * time.Second

// Options say what to run, and under which limit.
type Options struct {
	Command    []string
	SizeBytes  uint64
	Accounting guard.Accounting
	Mode       guard.Mode
	Record     string // a file to write, if not empty
}

// Command runs the command and returns the exit status to give.
func Command(o Options) int {
	stderr := logging.NewQueue(os.Stderr)
	defer stderr.Close()
	status, err := (&command{Options: o, log: logging.ToTerminal(stderr)}).run()
	if err != nil {
		fmt.Fprintln(stderr, "yarnshim:", err)
	}
	return status
}

type command struct {
	Options
	log     logging.Logger
	endings atomic.Int32 // how many signals have asked the command to end
	termed  atomic.Bool
}

func (c *command) run() (status int, failure error) {
	path, err := exec.LookPath(c.Command[0])
	if errors.Is(err, exec.ErrNotFound) || errors.Is(err, fs.ErrNotExist) {
		return notFound, fmt.Errorf("command %q not found", c.Command[0])
	} else if err != nil && !errors.Is(err, exec.ErrDot) { // the user put "." in PATH
		return cannotExecute, err
	}
	out, done, err := openRecord(c.Record)
	if err != nil {
		return Failed, err
	}
	defer func() { failure = errors.Join(failure, done()) }()
	incoming := catchSignals()
	home := enclose(c.log)
	defer home.leave(c.log)
	held, err := start(home)
	if err != nil {
		return Failed, err
	}
	tty := openTerminal(held.PID)
	defer tty.takeBack()
	go c.relay(incoming, held.PID, home.container)
	witness := c.record(home, out)
	held.Release(stage.Command(path, c.Command, os.Environ()))
	g := guard.Guard{Container: home.container, Accounting: c.Accounting, Owner: c, Witness: witness, Log: c.log}
	return c.finish(g.Run(held.Reap(tty.commandStopped)), held.Failure(), home, witness)
}

func start(home enclosure) (*stage.Held, error) {
	if err := unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0); err != nil {
		return nil, fmt.Errorf("adopt the command's orphans: %w", err)
	}
	held, err := stage.Start([3]*os.File{os.Stdin, os.Stdout, os.Stderr}, &syscall.SysProcAttr{Setpgid: true})
	if err != nil {
		return nil, err
	}
	if err = signals.KillGroupWithUs(held.PID); err == nil && home.group != nil {
		err = home.group.Add(held.PID)
	}
	if err != nil {
		held.Abandon()
	}
	return held, err
}

func (c *command) finish(result guard.Result, failure *stage.Failure, home enclosure, witness *recorder.Recorder) (int, error) {
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
	defer cancel()
	err := errors.Join(result.Survivors, guard.Tree{Root: os.Getpid()}.Kill(ctx))
	reason, advice := diagnose.Container(witness.Finish(c.ending(result, home))).Brief()
	switch {
	case failure != nil:
		return cannotExecute, errors.New(failure.Message)
	case result.Overrun != nil:
		return guard.MemoryKill, errors.Join(errors.New(result.Overrun.Explain(fmt.Sprintf("%q", c.Command[0]), reason, advice)), err)
	}
	return result.Status(), err
}

func (c *command) Terms(bool) guard.Terms { return guard.Terms{SizeBytes: c.SizeBytes, Mode: c.Mode} }

// Linger gives SIGTERM its grace, which a second signal cuts short.
func (c *command) Linger(sinceExit time.Duration) bool {
	return c.termed.Load() && c.endings.Load() == 1 && sinceExit < grace
}

func (c *command) Condemned(guard.Overrun) {}
