package shim

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"yarnshim/cgroup"
	"yarnshim/internal/executor/cfg"
	"yarnshim/internal/executor/livefiles"
	"yarnshim/internal/executor/messages"
	"yarnshim/internal/testutil/testenv"
)

// The tests use accounts that every Debian and Ubuntu machine has.
const (
	nmUID, nmGID, nmGroup = 1, 1, "daemon"
	jobUID, jobUser       = 65534, "nobody"
	submitter             = "alice" // has no account
)

// rig is an installed, setuid executor, with two local disks and two log disks. It calls it as a NodeManager would.
type rig struct {
	t            testing.TB
	root, binary string
	workload     string
	locals, logs []string
	wrap         []string      // a command that runs the call, as root
	longestJob   time.Duration // set where a call must outlast the usual deadline
}

func newRig(t testing.TB, settings ...string) *rig {
	t.Helper()
	testenv.NeedRoot(t)
	root, err := os.MkdirTemp("/var/lib", "yarnshim-test-") // every folder above the cfg must be root's alone
	testenv.Must(t, err)
	r := &rig{t: t, root: root, binary: root + "/bin/container-executor", workload: testenv.Binary(t, "workload")}
	t.Cleanup(r.dismantle)
	testenv.Must(t, os.Chmod(root, 0o755))
	r.mkdir(0, 0o755, root+"/bin", root+"/etc", root+"/etc/hadoop")
	r.install(testenv.Binary(t, "container-executor"))
	r.installRecorder(testenv.Binary(t, messages.RecorderName))
	for _, n := range []string{"1", "2"} {
		local, log := root+"/local"+n, root+"/log"+n
		r.mkdir(nmUID, 0o755, local, local+"/usercache", log)
		r.mkdir(nmUID, 0o700, local+"/nmPrivate")
		r.locals, r.logs = append(r.locals, local), append(r.logs, log)
	}
	r.configure(settings...)
	return r
}

// install replaces the binary as a package manager does.
func (r *rig) install(program string) {
	testenv.Copy(r.t, program, r.binary+".new")
	testenv.Must(r.t, os.Chown(r.binary+".new", 0, nmGID))
	testenv.Must(r.t, syscall.Chmod(r.binary+".new", 0o6050))
	testenv.Must(r.t, os.Rename(r.binary+".new", r.binary))
}

func (r *rig) recorder() string { return r.root + "/bin/" + messages.RecorderName }

func (r *rig) installRecorder(program string) {
	testenv.Copy(r.t, program, r.recorder()+".new")
	testenv.Must(r.t, os.Rename(r.recorder()+".new", r.recorder()))
}

func (r *rig) mkdir(uid int, mode os.FileMode, dirs ...string) {
	for _, dir := range dirs {
		testenv.Must(r.t, os.MkdirAll(dir, mode))
		testenv.Must(r.t, os.Chmod(dir, mode))
		testenv.Must(r.t, os.Chown(dir, uid, uid))
	}
}

// write replaces a file atomically.
func (r *rig) write(uid int, mode os.FileMode, path, text string) {
	testenv.Must(r.t, os.WriteFile(path+".new", []byte(text), mode))
	testenv.Must(r.t, os.Chown(path+".new", uid, uid))
	testenv.Must(r.t, os.Rename(path+".new", path))
}

func (r *rig) read(path string) string {
	text, _ := os.ReadFile(path)
	return string(text)
}

func (r *rig) config() string { return r.root + "/etc/hadoop/container-executor.cfg" }
func (r *rig) state() string  { return r.root + "/state" }

func (r *rig) spool() string { return r.root + "/spool" }

// stateLeft lists what state.dir holds of single containers.
func (r *rig) stateLeft() []string {
	entries, _ := filepath.Glob(r.state() + "/*")
	statuses, _ := filepath.Glob(r.state() + "/live/container_*")
	return append(slices.DeleteFunc(entries, func(path string) bool { return path == r.state()+"/live" }), statuses...)
}

// configure writes the cfg. A setting that starts with "/" is one of Hadoop's.
func (r *rig) configure(settings ...string) {
	var hadoop, ours string
	for _, setting := range settings {
		if key, ok := strings.CutPrefix(setting, "/"); ok {
			hadoop += key + "\n"
		} else {
			ours += setting + "\n"
		}
	}
	r.write(0, 0o644, r.config(), fmt.Sprintf("%s%s=%s\n[yarnshim]\n%scgroup.parent=self\nstate.dir=%s\nspool.dir=%s\n",
		hadoop, cfg.GroupKey, nmGroup, ours, r.state(), r.spool()))
}

// unprivileged turns the rig to privilege = none.
func (r *rig) unprivileged(settings ...string) *rig {
	testenv.Must(r.t, os.Chmod(r.binary, 0o755))
	r.mkdir(nmUID, 0o700, r.state(), r.spool())
	r.configure(append(settings, "privilege=none")...)
	return r
}

// dismantle lets the product's own clean-up remove the cgroups of whatever a failed test left running.
func (r *rig) dismantle() {
	if entries, _ := filepath.Glob(r.state() + "/container_*"); entries != nil {
		r.wrap = nil
		r.call("--checksetup")
	}
	if out, err := exec.Command("rm", "-rf", r.root).CombinedOutput(); err != nil {
		r.t.Errorf("%v: %s", err, out)
	}
}

// call is a running or finished call to the executor.
type call struct {
	t              testing.TB
	cmd            *exec.Cmd
	stdout, stderr bytes.Buffer
	once           sync.Once
	status         int
}

func (r *rig) command(args ...string) *call {
	ctx, cancel := context.WithTimeout(context.Background(), 2*testenv.Timeout+r.longestJob)
	c := &call{t: r.t, cmd: exec.CommandContext(ctx, r.binary, args...)}
	c.cmd.Env, c.cmd.Dir, c.cmd.Stdout, c.cmd.Stderr = []string{}, r.root, &c.stdout, &c.stderr
	c.cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nmUID, Gid: nmGID}}
	if r.wrap != nil {
		c.cmd.Path, c.cmd.Args, c.cmd.SysProcAttr = r.wrap[0], append(slices.Clone(r.wrap), c.cmd.Args...), nil
	}
	r.t.Cleanup(func() {
		cancel()
		if c.cmd.Process != nil {
			c.wait()
		}
	})
	return c
}

func (c *call) start() *call {
	testenv.Must(c.t, c.cmd.Start())
	return c
}

// wait gives the status as Java does: 128 plus the signal for a call that was killed.
func (c *call) wait() *call {
	c.once.Do(func() {
		_ = c.cmd.Wait()
		status := c.cmd.ProcessState.Sys().(syscall.WaitStatus)
		c.status = status.ExitStatus()
		if status.Signaled() {
			c.status = 128 + int(status.Signal())
		}
	})
	return c
}

func (c *call) want(status int, phrases ...string) *call {
	c.t.Helper()
	c.wait()
	if c.status != status {
		c.t.Fatalf("status %d, want %d\n%q\n%s%s", c.status, status, c.cmd.Args, &c.stdout, &c.stderr)
	}
	testenv.Contains(c.t, c.stderr.String(), phrases...)
	return c
}

func (r *rig) call(args ...string) *call { return r.command(args...).start().wait() }

// as makes a numbered call for the usual users.
func (r *rig) as(args ...string) *call {
	return r.call(append([]string{jobUser, submitter}, args...)...)
}

// box is one container, as the NodeManager has prepared it.
type box struct {
	*rig
	app, id       string
	private, work string
	cgroups       string
	runAs         string
}

var boxes atomic.Int32

// box prepares a container that runs a shell script, in which $workload is the workload program. Its size is
// 512 MiB, as the plugin would give it. All sizes are divided by testenv.Scale.
func (r *rig) box(script string) *box {
	cluster := os.Getpid() // other test binaries may share our cgroup
	b := &box{rig: r, app: fmt.Sprintf("application_%d_0001", cluster), cgroups: "cgroups=none", runAs: jobUser}
	b.id = fmt.Sprintf("container_e01_%d_0001_01_%06d", cluster, boxes.Add(1))
	b.private = filepath.Join(r.locals[0], "nmPrivate", b.app, b.id)
	b.work = filepath.Join(r.locals[0], "usercache", submitter, "appcache", b.app, b.id)
	r.mkdir(nmUID, 0o700, filepath.Dir(b.private), b.private)
	r.write(nmUID, 0o600, b.private+"/script", fmt.Sprintf(
		"#!/bin/bash\nworkload='%s -scale %d'\nexport PATH=/usr/bin:/bin\n%s\n", r.workload, testenv.Scale, script))
	r.write(nmUID, 0o600, b.private+"/tokens", "secret")
	return b.resize(512)
}

func scaled(mib int) int { return mib << 20 / testenv.Scale }

func (b *box) resize(mib int) *box {
	b.write(nmUID, 0o644, b.private+"/"+sizeFile, fmt.Sprintf("format=1\nmemory_bytes=%d\n", scaled(mib)))
	return b
}

func (b *box) withoutPlugin() *box {
	testenv.Must(b.t, os.Remove(b.private+"/"+sizeFile))
	return b
}

func (b *box) pidFile() string { return b.private + "/" + b.id + ".pid" }
func (b *box) verdict() string { return b.read(b.private + "/" + verdictFile) }
func (b *box) logDir() string  { return filepath.Join(b.logs[0], b.app, b.id) }
func (b *box) log() string     { return b.read(b.logDir() + "/" + logName) }

// args are in the dialect of Hadoop 3.3 and later.
func (b *box) args() []string {
	return []string{
		b.runAs, submitter, "1", b.app, b.id, b.work, b.private + "/script", b.private + "/tokens", "--http",
		b.pidFile(), strings.Join(b.locals, "%"), strings.Join(b.logs, "%"), b.cgroups,
	}
}

func (b *box) launch() *call { return b.command(b.args()...).start() }

// running launches a script that says "touch up" once it is under way.
func (b *box) running() *call {
	c := b.launch()
	b.await("up")
	return c
}

func (b *box) await(file string) {
	b.t.Helper()
	testenv.Eventually(b.t, "the job makes "+file, func() bool { return testenv.Exists(b.work + "/" + file) })
}

// proceed releases a script that waits with waitForTest.
func (b *box) proceed() { b.write(jobUID, 0o644, b.work+"/go", "") }

const waitForTest = "touch up; until [ -e go ]; do sleep 0.05; done; "

func (b *box) number(path string) int {
	b.t.Helper()
	testenv.Eventually(b.t, path+" is written", func() bool { return b.read(path) != "" })
	n, err := strconv.Atoi(strings.TrimSpace(b.read(path)))
	testenv.Must(b.t, err)
	return n
}

func (b *box) pid() int { return b.number(b.pidFile()) }

func (b *box) signal(sig int) *call { return b.as("2", strconv.Itoa(b.pid()), strconv.Itoa(sig)) }

// ended checks the exit-code file, and that nothing is left.
func (b *box) ended(status int) {
	b.t.Helper()
	if got := b.read(b.pidFile() + ".exitcode"); got != strconv.Itoa(status) {
		b.t.Errorf("exit-code file has %q, want %d", got, status)
	}
	b.gone()
}

// gone checks that the container has no state, no cgroup of ours and no process.
func (b *box) gone() {
	b.t.Helper()
	if testenv.Exists(b.state() + "/" + b.id) {
		b.t.Error("the state entry is left")
	}
	place := ownPlace(b.t, b.id)
	for _, site := range []cgroup.Site{place.Memory, place.Freezer, place.Pids} {
		if site.Name != "" && testenv.Exists(site.Path()) {
			b.t.Errorf("cgroup %s is left", site.Path())
		}
	}
	if left := b.processes(); left != nil {
		b.t.Errorf("processes %v are left", left)
	}
	testenv.Eventually(b.t, "the recorder is gone", func() bool { return b.recorderPID() == 0 })
}

// recorderPID finds the recorder by the container's status file, which it has open. It is 0 if there is none.
func (b *box) recorderPID() int {
	links, _ := filepath.Glob(fmt.Sprint("/proc/[0-9]*/fd/", messages.StatusFD))
	for _, link := range links {
		if file, _ := os.Readlink(link); strings.HasPrefix(file, livefiles.StatusPath(b.state(), b.id)) {
			process := filepath.Dir(filepath.Dir(link))
			if program, _ := os.Readlink(process + "/exe"); strings.HasPrefix(program, b.recorder()) {
				pid, _ := strconv.Atoi(filepath.Base(process))
				return pid
			}
		}
	}
	return 0
}

// processes finds the job's processes by their working folder, with no help from the product.
func (b *box) processes() (pids []string) {
	links, _ := filepath.Glob("/proc/[0-9]*/cwd")
	for _, link := range links {
		if dir, _ := os.Readlink(link); dir == b.work {
			pids = append(pids, filepath.Base(filepath.Dir(link)))
		}
	}
	return pids
}

// neverRan checks a refused launch of a script that begins with "touch up".
func (b *box) neverRan() {
	b.t.Helper()
	if testenv.Exists(b.work + "/up") {
		b.t.Error("the job ran")
	}
	b.gone()
}

func layout(t testing.TB) cgroup.Layout {
	l, err := cgroup.Discover(proc())
	testenv.Must(t, err)
	return l
}

func ownPlace(t testing.TB, id string) cgroup.Place {
	place, err := layout(t).WithPids().Under(cgroup.Self, id)
	testenv.Must(t, err)
	return place
}
