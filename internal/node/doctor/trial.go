package doctor

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"yarnshim/internal/executor/guard"
	"yarnshim/internal/executor/install"
	"yarnshim/internal/record"
)

// The trial job opens a log, as YARN's scripts do. It then has dd hold 64 MiB, in a container of 16 MiB,
// until sleep ends.
const (
	trialScript = "#!/bin/bash\nPATH=/usr/bin:/bin\n: >%s || exit\n" +
		"dd if=/dev/zero bs=64M count=1 2>/dev/null | sleep %d\n"
	trialSize = "format=1\nmemory_bytes=16777216\n"
	trialUser = "yarnshim-doctor"

	scratchPrefix = "yarnshim-doctor-"
)

// runTrial has the executor launch a real container that passes its limit.
func (c *checker) runTrial() {
	switch {
	case c.NoTrial:
		return
	case c.binary == nil || c.nm == nil || c.failed("binary", "cfg", "group", "caller", "recorder", "pids"):
		c.warn("trial", "no container was launched", "fix the faults above, and run doctor again")
		return
	case !c.canCallExecutor():
		c.fail("trial", "only root or "+c.nm.Name+" can launch a container", "run doctor as one of them")
		return
	}
	out, status := c.callExecutor("--version")
	if !strings.Contains(out, "(yarnshim)") {
		c.fail("trial",
			fmt.Sprintf("%q is not yarnshim's executor, or cannot be run (status %d): %.200s",
				c.binary.Path, status, out),
			"install bin/container-executor there")
		return
	}
	out, status = c.callExecutor("--checksetup")
	if status != 0 {
		c.addErrors("trial", fault, fmt.Errorf("--checksetup gave %d: %s", status, out))
		return
	}
	c.warnOfOOMScore(out)
	runAs := c.trialAccount()
	if runAs == "" {
		c.warn("trial", "no container was launched, since no account was found that may run jobs",
			"name one with --run-as")
		return
	}
	if !c.jobsReachDisks(runAs) {
		c.warn("trial", "no container was launched", "fix the faults above, and run doctor again")
		return
	}
	c.addErrors("trial", fault, c.launchTrial(runAs))
}

// trialDirs are a trial's scratch folders, which serve as its local and its log disk.
type trialDirs struct{ disk, logDisk, app, container string }

func (s trialDirs) privatePath(name string) string {
	return filepath.Join(s.disk, "nmPrivate", s.app, s.container, name)
}

func (s trialDirs) logPath(name string) string {
	return filepath.Join(s.logDisk, s.app, s.container, name)
}

func (s *trialDirs) prepare(localDisk, logDisk string, seconds int) (err error) {
	if s.disk, err = os.MkdirTemp(localDisk, scratchPrefix); err != nil {
		return err
	}
	if s.logDisk, err = os.MkdirTemp(logDisk, scratchPrefix); err != nil {
		return err
	}
	script := fmt.Appendf(nil, trialScript, install.ShellQuote(s.logPath("stdout")), seconds)
	return errors.Join(
		os.Chmod(s.disk, 0o755), os.Chmod(s.logDisk, 0o755), os.MkdirAll(s.privatePath(""), 0o700),
		os.WriteFile(s.privatePath("script"), script, 0o600),
		os.WriteFile(s.privatePath("tokens"), nil, 0o600),
		os.WriteFile(s.privatePath("yarnshim.size"), []byte(trialSize), 0o600),
	)
}

func (c *checker) launchTrial(runAs string) error {
	// The leading 0 keeps the trial out of the spool and the totals.
	id := fmt.Sprintf("0%d_%04d", time.Now().UnixMilli(), os.Getpid())
	s := &trialDirs{app: "application_" + id, container: "container_" + id + "_01_000001"}
	seconds := 20
	if c.settings == nil || c.settings.Mode == guard.Observe {
		seconds = 3
	}
	defer c.removeTrialDirs(s, runAs)
	// Real disks if there are any, since that is where jobs will have to run.
	localDisk := cmp.Or(cmp.Or(c.localDisks...), "/var/tmp")
	logDisk := cmp.Or(cmp.Or(c.logDisks...), localDisk)
	if err := c.nm.WithFileRights(func() error { return s.prepare(localDisk, logDisk, seconds) }); err != nil {
		return fmt.Errorf("cannot prepare a container: %w; let %s write there", err, c.nm.Name)
	}
	workDir := filepath.Join(s.disk, "usercache", trialUser, "appcache", s.app, s.container)
	out, status := c.callExecutor(runAs, trialUser, "1", s.app, s.container, workDir,
		s.privatePath("script"), s.privatePath("tokens"), "--http", s.privatePath(s.container+".pid"),
		s.disk, s.logDisk, "cgroups=none")
	return c.checkTrialResult(s, status, out)
}

func (c *checker) checkTrialResult(s *trialDirs, status int, out string) error {
	log := c.readAsNodeManager(s.logPath("yarnshim.log"))
	verdict := c.readAsNodeManager(s.privatePath("yarnshim.verdict"))
	end := c.readEnd(s)
	if end.Gap {
		c.warnOfRecorderFailure(log)
	}
	if strings.Contains(log+verdict, guard.TreeCaveat) {
		c.noCgroup = true
		c.warn("trial", "the container got no cgroup; "+guard.TreeCaveat,
			"delegate a cgroup to "+c.nm.Name+", or use privilege = setuid")
	}
	switch {
	case status == guard.MemoryKill && strings.Contains(verdict, "outcome=killed_memory"):
		c.pass("trial", "a container that passed its limit was killed")
	case status == 0 && (strings.Contains(log, "would kill") || end.Gap && end.WouldKill != nil):
		c.pass("trial", "a container that passed its limit was observed")
	case status == 0:
		return errors.New("a container held 64 MB under a limit of 16 MB unnoticed; lower limit.margin")
	default:
		_, reason, _ := strings.Cut(verdict, "\n\n")
		return fmt.Errorf("the launch gave %d: %s", status, strings.TrimSpace(out+" "+reason))
	}
	c.trialPassed, c.trialRecorded = true, end.Outcome != "" && !end.Gap
	return nil
}

// readEnd gives the zero End if the trial's record has none.
func (c *checker) readEnd(s *trialDirs) (end record.End) {
	text := c.readAsNodeManager(s.logPath(record.FileName))
	_ = record.Read(strings.NewReader(text), func(r *record.Record, _ error) { // a damaged record counts as none
		if r != nil && r.End != nil {
			end = *r.End
		}
	})
	return end
}

func (c *checker) warnOfRecorderFailure(log string) {
	_, reason, _ := strings.Cut(log, "Its recorder failed: ")
	reason, _, _ = strings.Cut(reason, "\n")
	c.warn("trial",
		fmt.Sprintf("the container ran under guard, but was not recorded in full, because its recorder failed: %.300s",
			cmp.Or(reason, "no reason was logged")),
		"fix what the recorder check has found; if it found nothing, "+c.reinstallFix(recorderHelper()))
}

func (c *checker) removeTrialDirs(s *trialDirs, runAs string) {
	if s.disk == "" {
		return
	}
	c.callExecutor(runAs, trialUser, "3", "", filepath.Join(s.disk, "usercache", trialUser),
		filepath.Join(cmp.Or(s.logDisk, s.disk), s.app))
	for _, dir := range []string{s.disk, s.logDisk} {
		if err := c.nm.WithFileRights(func() error { return os.RemoveAll(dir) }); err != nil {
			c.warn("trial", "the trial's folder is left: "+err.Error(), "rm -rf "+install.ShellQuote(dir))
		}
	}
}
