package shim

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"os/signal"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"yarnshim/internal/executor/confine"
	"yarnshim/internal/executor/guard"
	"yarnshim/internal/executor/identity"
	"yarnshim/internal/executor/signals"
	"yarnshim/internal/executor/state"
)

// dockerRequest is a launch under Docker. The delegate starts the container, writes the pid file and learns the exit
// code, as it would alone. This process stays beside it, as the container's supervisor.
type dockerRequest struct {
	launchRequest
	call delegateRequest
}

// dockerLaunch is a dockerRequest in progress.
type dockerLaunch struct {
	preparer
	user       identity.User
	logsOpened bool

	delegate       *exec.Cmd
	delegateExited chan struct{}
}

func (r *dockerRequest) serve(n *node) (int, error) {
	if err := cmp.Or(n.checkDelegate("Docker"), n.checkUser()); err != nil {
		return 0, err
	}
	if n.Unprivileged { // only root can act on Docker's cgroups
		return r.call.serve(n)
	}
	if n.Faults != nil {
		return 0, withStatus(exitConfig, errors.Join(n.Faults...))
	}
	c := &container{id: r.container, recording: newRecording()}
	d := &dockerLaunch{preparer: preparer{node: n, request: &r.launchRequest, container: c}}
	terminations := detach()
	if err := d.register(); err != nil {
		// Without the plugin there is no size. And an observer must never cost a job.
		if !errors.Is(err, errNoPlugin) && n.DockerModeFor(r.user) == guard.Enforce {
			return 0, err
		}
		printError("warning: this Docker container is not guarded: " + err.Error())
		return r.call.serve(n)
	}
	defer c.entry.Close()
	if c.entry.Observed {
		signal.Reset(unix.SIGTERM) // a stop of the NodeManager's unit then ends us, but not the container
	} else {
		go n.stopOnTermination(c.id, terminations)
	}
	confine.ReserveThreads()
	if err := d.startDelegate(r.call); err != nil {
		return 0, errors.Join(err, c.entry.Remove())
	}
	n.live = nil // as for any launch
	first, adopted := d.awaitContainer()
	if !adopted {
		return d.passOnStatus(), nil
	}
	return d.supervise(first), nil
}

var errNoPlugin = errors.New("its size is unknown; in yarn-site.xml, set yarn.nodemanager.container-executor.class " +
	"to yarnshim.Executor")

// register does all that can fail before the delegate starts. It leaves nothing behind if it fails.
func (d *dockerLaunch) register() (err error) {
	r := d.request
	if d.private, err = openPrivateDir(d.nm, r.pidFile); err != nil {
		return fail(exitPIDFile, "cannot open the pid file's folder: %w", err)
	}
	d.limits = newLimitSource(d.node, r.user, d.private, &d.job)
	d.limits.docker, d.limits.Mode = true, d.DockerModeFor(r.user)
	if d.limits.size, err = d.private.readSize(); errors.Is(err, fs.ErrNotExist) {
		return errNoPlugin
	} else if err != nil {
		return fmt.Errorf("the container's size is unknown: %w", err)
	}
	d.limits.SizeBytes, d.limits.plugin = d.limits.size.bytes, true
	if d.user, err = d.authorize(r.runAs); err != nil {
		return err
	}
	if d.output, err = newOutput(); err != nil {
		return err
	}
	return d.createEntry(state.Container{Docker: true, Observed: d.limits.Mode != guard.Enforce})
}

// startDelegate runs the delegate with the caller's ids, environment and umask, as delegateRequest does.
func (d *dockerLaunch) startDelegate(call delegateRequest) error {
	d.private.remove(d.private.pidFile, d.private.exitFile(), verdictFile) // those of the run before a relaunch
	cmd, streams := exec.Command(d.Delegate, call...), d.output.jobEnds
	cmd.Env, cmd.Stdin, cmd.Stdout, cmd.Stderr = append(d.callerEnv, delegated), streams[0], streams[1], streams[2]
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: d.caller.Credential()}
	unix.Umask(d.callerUmask)
	err := cmd.Start()
	unix.Umask(0)
	d.output.closeJobEnds()
	if err != nil {
		return d.delegateCannotRun(err)
	}
	d.delegate, d.delegateExited = cmd, make(chan struct{})
	go func() {
		_ = cmd.Wait() // its status is read from cmd
		close(d.delegateExited)
	}()
	if err := errors.Join(os.Chdir("/"), d.protectFromOOMKiller()); err != nil { // which the delegate must not inherit
		d.recording.warn(err.Error())
	}
	return nil
}

// awaitContainer adopts the container once the pid file says that it has started. It keeps trying while the delegate
// runs, since Docker's daemon may be busy or restarting.
func (d *dockerLaunch) awaitContainer() (first signals.Process, adopted bool) {
	for !d.private.has(d.private.pidFile) {
		if d.delegateExitsWithin(25 * time.Millisecond) {
			return first, false
		}
	}
	for tries := 0; ; tries++ {
		first, err := d.adopt()
		if err == nil || errors.Is(err, errContainerEnded) {
			return first, err == nil
		}
		if tries == 1 { // the first may have met a container that was just ending
			text := "This Docker container is not guarded until its cgroup is found: " + err.Error()
			d.openLogs()
			d.recording.notes = append(d.recording.notes, text)
			d.recording.append(d.recording.log, []byte(printable(text)+"\n"))
		}
		if d.delegateExitsWithin(time.Second << min(tries, 6)) {
			return first, false
		}
	}
}

func (d *dockerLaunch) delegateExitsWithin(timeout time.Duration) bool {
	select {
	case <-d.delegateExited:
		return true
	case <-time.After(timeout):
		return false
	}
}

// openLogs finds the folders that the delegate has made. The job runs already, so it waits for no hung disk.
func (d *dockerLaunch) openLogs() {
	if d.logsOpened {
		return
	}
	d.logsOpened = true
	opened := newRecording()
	err := withTimeout(diskTimeout, func() error {
		logs, err := d.makeLogs(d.request.job, d.user)
		if err == nil {
			defer logs.Close()
			opened.openFiles(logs, d.user)
		}
		return err
	})
	if err != nil {
		d.recording.note("There is no record: " + err.Error())
		return
	}
	opened.warnings = append(d.recording.warnings, opened.warnings...)
	d.recording = opened
}

func (d *dockerLaunch) supervise(first signals.Process) int {
	switch stop := d.entry.Stop(); { // one may have come when there was no process to signal
	case stop.Kill:
		_, _ = d.signalContainer(d.id, unix.SIGKILL)
	case stop.Term:
		_, _ = d.signalContainer(d.id, unix.SIGTERM)
	}
	d.openLogs()
	d.recording.trial = d.request.isTrial()
	d.startSharing()
	d.startRecorder(d.user)
	d.startRecording()
	s := &supervisor{container: d.container, settings: d.Settings}
	result := s.run(func(g guard.Guard) confine.Result { return d.job.Follow(first, g) })
	delegateLeftEarly := d.delegateExitsWithin(time.Millisecond)
	result.OOM, _ = d.job.Group.OOM()
	d.job.Group.Close()

	// After an exit code of 0, Hadoop's binary takes 30 s to return. A stop that comes meanwhile did not end the job.
	stop := d.entry.Stop()
	d.share.remove()
	d.recording.removeStatus()
	result.Leader = d.jobStatus(delegateLeftEarly)
	if result.Status() == exitKilled && result.OOM.Kills == 0 && !s.killing && !stop.Asked() && d.wasOOMKilled() {
		result.OOM.Kills = 1 // Docker had removed the cgroup before it could be read
	}
	return finisher{container: d.container, node: d.node, result: result, stop: stop}.run()
}
