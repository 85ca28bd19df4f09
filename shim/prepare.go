package shim

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path"
	"slices"
	"syscall"

	"golang.org/x/sys/unix"

	"yarnshim/internal/executor/confine"
	"yarnshim/internal/executor/guard"
	"yarnshim/internal/executor/identity"
	"yarnshim/internal/executor/signals"
	"yarnshim/internal/executor/stage"
	"yarnshim/internal/executor/state"
)

// preparer does everything for a launch short of running the job.
type preparer struct {
	*node
	*container
	request *launchRequest
}

// check refuses what can be refused before anything is written.
func (p preparer) check() (err error) {
	r := p.request
	if err := cmp.Or(withStatus(exitConfig, errors.Join(p.Faults...)), aboutUser(p.checkName(r.runAs))); err != nil {
		return err
	}
	if guard.HasChildren() { // from before an exec; root would take them for the job's, and kill them
		return errors.New("this process already has children; have the wrapper that calls it start none")
	}
	if err := p.checkUser(); err != nil { // another caller must not even hold a container's name for a moment
		return err
	}
	if r.trafficFile != "" {
		if err := p.checkDelegate("traffic control"); err != nil {
			return err
		}
	}
	for i := range r.files {
		if err := p.openSource(&r.files[i]); err != nil {
			return withStatus(exitOpenSources, err)
		}
	}
	if p.private, err = openPrivateDir(p.nm, r.pidFile); err != nil {
		return fail(exitPIDFile, "cannot write the pid file: %w", err)
	}
	return os.Chdir("/") // we would keep the NodeManager's folder busy
}

// register makes the container known by its pid. That comes before everything slow, because the
// NodeManager waits only seconds for a pid file before it gives up on stopping a container.
func (p preparer) register() (err error) {
	if p.output, err = newOutput(); err != nil {
		return err
	}
	if err := p.startLeader(); err != nil {
		return err
	}
	if err := p.createEntry(state.Container{Leader: p.job.Leader.PID}); err != nil {
		p.job.Leader.Cancel()
		return err
	}
	// This comes after the fork, or the job would inherit it.
	if err := p.protectFromOOMKiller(); err != nil {
		p.recording.warn(err.Error())
	}
	return nil
}

// createEntry adds to c what every container's entry has, and stores it.
func (p preparer) createEntry(c state.Container) error {
	self, err := signals.Identify(os.Getpid())
	if err != nil {
		return err
	}
	c.RunAs, c.User, c.PIDFile = p.request.runAs, p.request.user, p.request.pidFile
	c.CallerUID, c.CallerGID, c.Supervisor, c.SupervisorStarted = p.nm.UID, p.nm.GID, self.PID, self.Started
	if p.entry, err = p.state.Create(p.id, c); err != nil {
		return fmt.Errorf("cannot keep the container's state, so it could not be stopped: %w; check state.dir %q",
			err, p.StateDir)
	}
	return nil
}

func (n *node) protectFromOOMKiller() error {
	if n.Unprivileged {
		return nil
	}
	if err := os.WriteFile("/proc/self/oom_score_adj", []byte("-1000"), 0); err != nil {
		return fmt.Errorf("the OOM killer may choose a supervisor, which ends its container: %w; "+
			"leave CAP_SYS_RESOURCE in the NodeManager's bounding set", err)
	}
	return nil
}

// startLeader starts the waiting process, with a pid that no signal meant for an earlier container can reach.
func (p preparer) startLeader() (err error) {
	attr := &syscall.SysProcAttr{Setsid: true}
	if p.PrivateShm {
		attr.Cloneflags = unix.CLONE_NEWNS | unix.CLONE_NEWIPC
	}
	defer p.output.closeJobEnds()
	for range 1000 {
		if p.job.Leader, err = stage.Start(p.output.jobEnds, attr); err != nil {
			return err
		}
		// In this order: the NodeManager deletes a pid file only after the signal that reserves the pid.
		pid := p.job.Leader.PID
		if !p.pidsInPidFiles(p.request.localDirs)[pid] && !p.state.PIDIsReserved(pid) && !p.leadsAContainer(pid) {
			return nil
		}
		p.job.Leader.Cancel()
	}
	return errors.New("every pid that was tried belongs to a recent container; raise kernel.pid_max")
}

// prepare returns what the waiting leader is to do.
func (p preparer) prepare() (plan stage.Plan, err error) {
	r := p.request
	p.private.remove(p.private.exitFile(), verdictFile) // those of the run before a relaunch
	if err := p.private.writePID(p.job.Leader.PID); err != nil {
		return plan, fail(exitPIDFile, "cannot write the pid file: %w", err)
	}
	u, err := p.authorize(r.runAs)
	if err == nil && r.trafficFile != "" {
		err = p.shapeTraffic(r.trafficFile)
	}
	var dirsErr error
	if err == nil {
		err = p.confine(func() {
			if dirsErr = p.createDirs(u); dirsErr == nil {
				p.startRecorder(u)
				confine.ReserveThreads()
			}
		})
	}
	if err != nil {
		p.private.remove(p.private.pidFile) // the NodeManager has nothing to signal, and deletes any folders
		return plan, err
	}
	if err = dirsErr; err != nil {
		// A job can cause these failures, by spoiling the folders of its user's next container.
		if status := statusOf(err); marksNodeUnhealthy(status) && !r.modern {
			err = fail(exitOther, "%w (code %d, which this NodeManager might take for a broken node)", err, status)
		}
		_ = p.private.writeStatus(statusOf(err)) // the NodeManager reads it only after a restart
		return plan, err
	}
	script := path.Join(r.workDir, scriptName)
	plan = stage.Command(script, []string{script}, p.callerEnv)
	plan.Dir, plan.Umask, plan.ResetOOMScore, plan.PrivateShm = []byte(r.workDir), new(0o027), true, p.PrivateShm
	if !p.Unprivileged {
		plan.User = &u
	}
	// Hadoop's monitor finds an orphan only under pid 1, so where it still enforces we leave orphans alone.
	if err := p.job.KillWhenWeDie(p.limits.Mode == guard.Enforce); err != nil {
		return plan, err
	}
	p.recording.trial = r.isTrial()
	p.startSharing()
	p.startRecording()
	return plan, nil
}

// createDirs makes the container's folders and copies its files in.
func (p preparer) createDirs(u identity.User) error {
	r, own := p.request, folderSpec{p.id, 0o710}
	work, err := p.makeLocal(r.job, u, r.workDisk, own)
	if err != nil {
		return err
	}
	defer work.Close()
	for _, disk := range slices.DeleteFunc(slices.Clone(r.localDirs),
		func(disk string) bool { return disk == r.workDisk }) {
		spare, err := p.makeLocal(r.job, u, disk, own)
		spare.Close()
		if err != nil {
			p.recording.note("A local disk is left out: " + err.Error())
		}
	}
	logs, err := p.makeLogs(r.job, u)
	if err != nil {
		return err
	}
	defer logs.Close()
	p.recording.openFiles(logs, u)
	if err := u.WithFileRights(func() error { return p.makeTmp(work, u.UID) }); err != nil {
		return withStatus(exitTmpDirs, err)
	}
	for _, file := range r.files {
		if err := file.copyInto(work, u); err != nil {
			return err
		}
	}
	return nil
}

func (p preparer) makeTmp(work folder, uid int) error {
	names := []string{"tmp"}
	if p.request.modern {
		names = append(names, "private_slash_tmp", "private_var_slash_tmp")
	}
	for _, name := range names {
		top, err := work.child(".")
		if err == nil {
			top, err = makeFolders(top, uid, folderSpec{name, 0o710})
		}
		if err == nil && name != "tmp" {
			err = top.Chmod(0o710) // without the inherited setgid bit
		}
		top.Close()
		if err != nil {
			return err
		}
	}
	return nil
}

// undo undoes a launch that failed or was stopped before the job's first instruction.
func (p preparer) undo(cause error) (status int, err error) {
	sig := p.job.Leader.Cancel()
	if p.entry.Stop().Asked() {
		status = stoppedStatus(p.entry.Stop(), 0)
	} else if sig != 0 {
		status = 128 + int(sig)
	}
	if status != 0 { // the signal itself may be what broke the launch
		cause = nil
		_ = p.private.writeStatus(status)
	}
	p.job.Leader.Reap(nil) // for the recorder, which Remove kills
	p.recording.removeStatus()
	p.share.remove()
	if err := p.job.Remove(); err != nil {
		p.entry.Reported = true
		return status, errors.Join(cause, p.entry.Save()) // a later call will clean up
	}
	_ = p.entry.Remove() // likewise
	return status, cause
}
