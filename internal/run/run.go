// Package run guards one command, with the code that guards a container.
package run

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"sync/atomic"
	"syscall"
	"time"

	"yarnshim/internal/diagnose"
	"yarnshim/internal/executor/confine"
	"yarnshim/internal/executor/guard"
	"yarnshim/internal/executor/stage"
	"yarnshim/internal/record/recorder"
	"yarnshim/internal/text/logging"
)

// Exit statuses of our own. They are those of timeout and env.
const (
	Failed        = 125
	cannotExecute = 126
	notFound      = 127
)

// stopTimeout is how long a command's other processes may run on after SIGTERM has ended its leader.
const stopTimeout = 30 * time.Second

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
	log := logging.ToTerminal(stderr)
	status, err := (&command{Options: o, log: log}).run()
	if err != nil {
		log.Error(err.Error())
	}
	return status
}

type command struct {
	Options
	log         logging.Logger
	stopSignals atomic.Int32 // how many signals have asked the command to end
	gotSIGTERM  atomic.Bool
}

func (c *command) run() (status int, failure error) {
	path, err := exec.LookPath(c.Command[0])
	if errors.Is(err, exec.ErrNotFound) || errors.Is(err, fs.ErrNotExist) {
		return notFound, fmt.Errorf("command %q not found", c.Command[0])
	}
	if err != nil && !errors.Is(err, exec.ErrDot) { // the user put "." in PATH
		return cannotExecute, err
	}
	out, done, err := openRecord(c.Record)
	if err != nil {
		return Failed, err
	}
	defer func() { failure = errors.Join(failure, done()) }()
	incoming := catchSignals()
	place, moveBack, cgroupErr := findPlace(fmt.Sprintf("yarnshim-run-%d", os.Getpid()))
	job := &confine.Job{}
	defer func() { failure = errors.Join(failure, job.Remove(), moveBack()) }()
	output := watchOutput(c.Command)
	files := [3]*os.File{os.Stdin, output.stdout, output.stderr}
	job.Leader, err = stage.Start(files, &syscall.SysProcAttr{Setpgid: true})
	output.started()
	if err != nil {
		return Failed, err
	}
	if cgroupErr == nil {
		cgroupErr = job.CreateCgroups(&place)
	}
	if cgroupErr == nil {
		cgroupErr = job.Group.Add(job.Leader.PID)
	}
	if cgroupErr != nil {
		job.DropCgroups()
		c.log.Warn("no cgroup could be made; "+guard.TreeCaveat, "reason", cgroupErr)
	}
	if err := job.KillWhenWeDie(true); err != nil {
		job.Leader.Cancel()
		return Failed, err
	}
	tty := openTerminal(job.Leader.PID)
	go c.forwardSignals(incoming, job.Leader.PID, job.Processes())
	observer := c.startRecorder(job, out, &output.findings)
	g := guard.Guard{Accounting: c.Accounting, Owner: c, Observer: observer, Log: c.log}
	stopKeyboard := output.serveKeyboard(tty)
	confine.ReserveThreads()
	result := job.Run(stage.Command(path, c.Command, os.Environ()), g, tty.commandStopped)
	stopKeyboard()
	tty.takeBack() // a pager that reads the rest of the output needs it
	output.finish()
	return c.finish(result, observer)
}

func (c *command) finish(result confine.Result, observer *recorder.Recorder) (int, error) {
	diagnosis, details := observer.Explanation(diagnose.Container(observer.Finish(c.ending(result))))
	switch {
	case result.Failure != nil:
		return cannotExecute, errors.New(result.Failure.Message)
	case result.Overrun != nil:
		message := result.Overrun.Explain(fmt.Sprintf("%q", c.Command[0]), diagnosis, details)
		return guard.MemoryKill, errors.Join(errors.New(message), result.KillError)
	case diagnosis != "":
		c.log.Warn(diagnosis)
	}
	return result.Status(), result.KillError
}

func (c *command) Limits(bool) guard.Limits {
	return guard.Limits{SizeBytes: c.SizeBytes, Mode: c.Mode}
}

// MayOutliveLeader waits for stopTimeout after SIGTERM, unless a second signal comes.
func (c *command) MayOutliveLeader(sinceExit time.Duration) bool {
	return c.gotSIGTERM.Load() && c.stopSignals.Load() == 1 && sinceExit < stopTimeout
}

func (c *command) OnOverLimit(guard.Overrun) {}
