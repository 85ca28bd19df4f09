package shim

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"path"
	"slices"
	"syscall"

	"golang.org/x/sys/unix"

	"yarnshim/internal/guard"
	"yarnshim/internal/identity"
	"yarnshim/internal/signals"
	"yarnshim/internal/stage"
	"yarnshim/internal/state"
)

const scriptName = "launch_container.sh"

// launchRequest starts a container, and lasts as its supervisor.
type launchRequest struct {
	job
	workDir, workDisk string
	files             []handover
	pidFile           string
	modern            bool     // the NodeManager is 3.3 or later
	cgroups           []string // folders that the NodeManager made
	trafficFile       string
}

// launch is one container's supervisor.
type launch struct {
	*node
	*launchRequest

	private   private
	entry     *state.Entry
	leader    *stage.Held
	output    *output
	home      confinement
	terms     terms
	journal   journal
	recording recording
	publisher publisher
}

func (r *launchRequest) serve(n *node) (int, error) {
	l := &launch{node: n, launchRequest: r, journal: newJournal()}
	if err := l.check(); err != nil {
		return 0, err
	}
	terminations := standApart()
	if err := l.register(); err != nil {
		return 0, err
	}
	defer l.entry.Close()
	go l.passOn(terminations)
	plan, err := l.prepare()
	if err != nil || l.entry.Stop().Asked() {
		return l.abandon(err)
	}
	return l.supervise(plan), nil
}

// check refuses what can be refused without a look-up, and before anything is written.
func (l *launch) check() (err error) {
	if err := cmp.Or(because(exitConfig, errors.Join(l.Faults...)), l.checkName(l.runAs)); err != nil {
		return err
	}
	if guard.HasChildren() { // from before an exec; root would take them for the job's, and kill them
		return errors.New("this process already has children; have the wrapper that calls it start none")
	}
	if l.trafficFile != "" {
		if err := l.checkDelegate("traffic control"); err != nil {
			return err
		}
	}
	for i := range l.files {
		if err := l.openSource(&l.files[i]); err != nil {
			return because(exitOpenSources, err)
		}
	}
	if l.private, err = openPrivate(l.nm, l.pidFile); err != nil {
		return fail(exitPIDFile, "cannot write the pid file: %w", err)
	}
	return os.Chdir("/") // we would keep the NodeManager's folder busy
}

// standApart lets the supervisor outlive the NodeManager, its terminal and its pipes. Signals are caught
// and not ignored, so that the job gets them at their defaults.
func standApart() <-chan os.Signal {
	_, _ = unix.Setsid() // fails only if we lead a process group already
	signal.Notify(make(chan os.Signal, 1), unix.SIGHUP, unix.SIGINT, unix.SIGQUIT, unix.SIGPIPE)
	terminations := make(chan os.Signal, 1)
	signal.Notify(terminations, unix.SIGTERM)
	return terminations
}

// passOn takes SIGTERM to the supervisor, as at a shutdown, for a request to stop the container.
func (l *launch) passOn(terminations <-chan os.Signal) {
	for range terminations {
		_, _ = l.signalOurs(l.container, unix.SIGTERM) // nobody waits for an answer
	}
}

// register makes the container known by its pid. That comes before everything slow, because the
// NodeManager waits only seconds for a pid file before it gives up on stopping a container.
func (l *launch) register() (err error) {
	self, err := proc().Process(os.Getpid())
	if err != nil {
		return err
	}
	if l.output, err = newOutput(); err != nil {
		return err
	}
	if err := l.startLeader(); err != nil {
		return err
	}
	l.entry, err = l.state.Create(l.container, state.Container{
		RunAs: l.runAs, User: l.user, CallerUID: l.nm.UID, CallerGID: l.nm.GID, PIDFile: l.pidFile,
		Supervisor: self.PID, SupervisorStarted: self.Started, Leader: l.leader.PID,
	})
	if err != nil {
		l.leader.Abandon()
		return fmt.Errorf("cannot keep the container's state, so it could not be stopped: %w; check state.dir %q", err, l.StateDir)
	}
	// This comes after the fork, or the job would inherit it. It needs CAP_SYS_RESOURCE.
	_ = os.WriteFile("/proc/self/oom_score_adj", []byte("-1000"), 0)
	return nil
}

// startLeader starts the held process, with a pid that no signal meant for an earlier container can reach.
func (l *launch) startLeader() (err error) {
	attr := &syscall.SysProcAttr{Setsid: true}
	if l.PrivateShm {
		attr.Cloneflags = unix.CLONE_NEWNS | unix.CLONE_NEWIPC
	}
	defer l.output.closeJobEnds()
	for range 1000 {
		if l.leader, err = stage.Start(l.output.jobEnds, attr); err != nil {
			return err
		}
		// In this order: the NodeManager deletes a pid file only after the signal that makes the claim.
		pid := l.leader.PID
		if !l.pidsOnFile(l.localDirs)[pid] && !l.state.Claimed(pid) && l.containerLedBy(pid) == nil {
			return nil
		}
		l.leader.Abandon()
	}
	return errors.New("every pid that was tried belongs to a recent container; raise kernel.pid_max")
}

// prepare does everything short of running the job.
func (l *launch) prepare() (plan stage.Plan, err error) {
	l.private.remove(l.private.exitFile(), verdictFile) // those of the run before a relaunch
	if err := l.private.writePID(l.leader.PID); err != nil {
		return plan, fail(exitPIDFile, "cannot write the pid file: %w", err)
	}
	u, err := l.admit(l.runAs)
	if err == nil {
		err = l.confine()
	}
	if err == nil && l.trafficFile != "" {
		err = l.shapeTraffic(l.trafficFile)
	}
	if err != nil {
		l.private.remove(l.private.pidFile) // a refusal leaves no trace
		return plan, err
	}
	if err := l.furnish(u); err != nil {
		// A job can cause these failures, by spoiling the folders of its user's next container.
		if status := statusOf(err); marksNodeUnhealthy(status) && !l.modern {
			err = fail(exitOther, "%w (code %d, which this NodeManager might take for a broken node)", err, status)
		}
		_ = l.private.writeStatus(statusOf(err)) // the NodeManager reads it only after a restart
		return plan, err
	}
	script := path.Join(l.workDir, scriptName)
	plan = stage.Command(script, []string{script}, l.callerEnv)
	plan.Dir, plan.Umask, plan.Unshield, plan.PrivateShm = []byte(l.workDir), new(0o027), true, l.PrivateShm
	if !l.Unprivileged {
		plan.User = &u
	}
	return plan, signals.KillGroupWithUs(l.leader.PID)
}

// furnish makes the container's folders and copies its files in.
func (l *launch) furnish(u identity.User) error {
	own := level{l.container, 0o710}
	work, err := l.makeLocal(l.job, u, l.workDisk, own)
	if err != nil {
		return err
	}
	defer work.Close()
	for _, disk := range slices.DeleteFunc(slices.Clone(l.localDirs), func(disk string) bool { return disk == l.workDisk }) {
		spare, err := l.makeLocal(l.job, u, disk, own)
		if spare.Close(); err != nil {
			l.journal.note("A local disk is left out: " + err.Error())
		}
	}
	logs, err := l.makeLogs(l.job, u)
	if err != nil {
		return err
	}
	defer logs.Close()
	agent, err := u.Agent()
	if err == nil {
		err = l.private.keepThread()
	}
	if err != nil {
		return because(exitChangeUser, err)
	}
	l.journal.open(logs, agent)
	l.openRecord(logs, agent)
	if err := u.Do(func() error { return l.makeTmp(work, u.UID) }); err != nil {
		return because(exitTmpDirs, err)
	}
	for _, file := range l.files {
		if err := file.copyInto(work, u); err != nil {
			return err
		}
	}
	return nil
}

func (l *launch) makeTmp(work folder, uid int) error {
	names := []string{"tmp"}
	if l.modern {
		names = append(names, "private_slash_tmp", "private_var_slash_tmp")
	}
	for _, name := range names {
		top, err := work.child(".")
		if err == nil {
			top, err = descend(top, uid, level{name, 0o710})
		}
		if err == nil && name != "tmp" {
			err = top.Chmod(0o710) // without the inherited setgid bit
		}
		if top.Close(); err != nil {
			return err
		}
	}
	return nil
}

// abandon undoes a launch that failed or was stopped before the job's first instruction.
func (l *launch) abandon(cause error) (status int, err error) {
	if sig := l.leader.Abandon(); l.entry.Stop().Asked() {
		status = stoppedStatus(l.entry.Stop(), 0)
	} else if sig != 0 {
		status = 128 + int(sig)
	}
	if status != 0 { // the signal itself may be what broke the launch
		cause = nil
		_ = l.private.writeStatus(status)
	}
	l.recording.close()
	l.journal.close()
	if err := l.home.release(); err != nil {
		l.entry.Reported = true
		return status, errors.Join(cause, l.entry.Save()) // a later call will sweep it
	}
	_ = l.entry.Remove() // likewise
	return status, cause
}
