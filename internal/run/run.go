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

	"yarnshim/internal/guard"
	"yarnshim/internal/logging"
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

func (c *command) run() (int, error) {
	path, err := exec.LookPath(c.Command[0])
	if errors.Is(err, exec.ErrNotFound) || errors.Is(err, fs.ErrNotExist) {
		return notFound, fmt.Errorf("command %q not found", c.Command[0])
	} else if err != nil && !errors.Is(err, exec.ErrDot) { // the user put "." in PATH
		return cannotExecute, err
	}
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
	held.Release(stage.Command(path, c.Command, os.Environ()))
	result := guard.Guard{Container: home.container, Accounting: c.Accounting, Owner: c, Log: c.log}.Run(held.Reap(tty.commandStopped))
	return c.finish(result, held.Failure())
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

func (c *command) finish(result guard.Result, failure *stage.Failure) (int, error) {
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
	defer cancel()
	err := errors.Join(result.Survivors, guard.Tree{Root: os.Getpid()}.Kill(ctx))
	switch {
	case failure != nil:
		return cannotExecute, errors.New(failure.Message)
	case result.Overrun != nil:
		return guard.MemoryKill, errors.Join(errors.New(result.Overrun.Explain(fmt.Sprintf("%q", c.Command[0]))), err)
	}
	return result.Status(), err
}

func (c *command) Terms(bool) guard.Terms { return guard.Terms{SizeBytes: c.SizeBytes, Mode: c.Mode} }

// Linger gives SIGTERM its grace, which a second signal cuts short.
func (c *command) Linger(sinceExit time.Duration) bool {
	return c.termed.Load() && c.endings.Load() == 1 && sinceExit < grace
}

func (c *command) Condemned(guard.Overrun) {}
