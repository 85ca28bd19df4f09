package doctor

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"yarnshim/internal/testutil/oldexecutor"
	"yarnshim/internal/testutil/testenv"
)

func TestGuestSoundNodePassesWithARealKill(t *testing.T) {
	n := newNode(t)
	asNM := n.command("--json")
	asNM.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: 1, Gid: 1}}
	for _, cmd := range []*exec.Cmd{n.command("--json"), asNM} {
		r := n.runDoctor(cmd)
		if !r.Healthy {
			t.Fatal(r.with(fault))
		}
		r.want(t, ok, "passed its limit was killed", "yarnshim-plugin.jar", "memory controller", "Linux ")
		r.wantOnlyOK(t, "recorder", "version ")
		r.wantOnlyOK(t, "trial")
	}
	n.wantNoTraceOfTrial()
}

// wantNoTraceOfTrial requires that a trial has left no folder, no record for the archive, and no count in the totals.
func (n *testNode) wantNoTraceOfTrial() {
	n.t.Helper()
	for _, dir := range []string{"/local", "/spool", "/state", "/state/live"} {
		entries, _ := os.ReadDir(n.root + dir)
		for _, entry := range entries {
			if path := dir + "/" + entry.Name(); path != "/state/live" && path != "/state/live/lock" {
				n.t.Errorf("the trial left %s", path)
			}
		}
	}
}

func TestObservingNodePassesWithoutAKill(t *testing.T) {
	n := newNode(t)
	n.configure("mode=observe")
	n.setProperties(map[string]string{"pmem-check-enabled": "true", "resource.memory.enforced": "false"})
	n.runDoctor(n.command("--json")).want(t, ok, "was observed", "Hadoop enforces")
	n.wantNoTraceOfTrial()
}

func TestEveryFaultIsListedAndItsFixWorks(t *testing.T) {
	n := newNode(t)
	testenv.Must(t, os.Chown(n.binary, 2, 2))
	testenv.Must(t, os.Chmod(n.binary, 0o755))
	testenv.Must(t, os.Chown(n.config, 1, 1))
	testenv.Must(t, os.Chmod(n.root+"/etc", 0o775))
	testenv.Must(t, os.Mkdir(n.root+"/state", 0o700))
	testenv.Must(t, os.Chown(n.root+"/state", 1, 1))
	r := n.runDoctor(n.command("--json"))
	r.want(t, fault, "belongs to uid 2", "is not setuid", "can be run by anyone", `cfg" belongs to uid 1`,
		`etc" is writable`, `state" belongs`, "has gid 2")
	applyFixes(t, r.with(fault))
	r = n.runDoctor(n.command("--json"))
	if !r.Healthy {
		t.Errorf("after the fixes: %v", r.with(fault))
	}
}

func TestWrongSettingsAreNamedWithAFix(t *testing.T) {
	for want, c := range map[string]struct {
		ours       string
		properties map[string]string
		args       []string
	}{
		`names the group "hadoop"`: {properties: map[string]string{"linux-container-executor.group": "hadoop"}},
		"never calls yarnshim":     {properties: map[string]string{classKey: ""}},
		"neither the plugin nor":   {properties: map[string]string{classKey: stockClass}},
		"unless the plugin is the executor": {properties: map[string]string{
			classKey: stockClass, "container-monitor.process-tree.class": "yarnshim.ProcessTree",
		}},
		"pmem-check-enabled is on": {properties: map[string]string{
			"pmem-check-enabled": "no", "resource.memory.enforced": "false",
		}},
		"elastic memory control": {properties: map[string]string{"elastic-memory-control.enabled": "TRUE"}},

		"nothing limits memory":                {ours: "mode=observe"},
		`"obsreve" is unknown`:                 {ours: "mode=obsreve"},
		"is yarnshim itself, or no program":    {ours: "delegate=/usr"},
		"not on the NodeManager's class path":  {args: []string{"--classpath", "/usr/*"}},
		`"bin" is not in the group`:            {args: []string{"--user", "bin"}},
		"is banned":                            {args: []string{"--run-as", "bin"}},
		"there is no executor":                 {args: []string{"--executor", "/no/such"}},
		"no such file or directory correct th": {args: []string{"--yarn-site", "/no/such.xml"}},
	} {
		t.Run(want, func(t *testing.T) {
			n := newNode(t)
			n.configure(c.ours)
			n.setProperties(c.properties)
			if !slices.Contains(c.args, "--run-as") {
				c.args = append(c.args, "--no-trial")
			}
			r := n.runDoctor(n.command(append(c.args, "--json")...))
			r.want(t, fault, want)
			for _, f := range r.with(fault) {
				if f.Fix == "" {
					t.Errorf("no fix for %q", f.Message)
				}
			}
		})
	}
}

func TestNodeThatNamesNoExecutorIsToldToEnable(t *testing.T) {
	n := newNode(t)
	n.setProperties(map[string]string{classKey: "", "linux-container-executor.path": ""})
	cmd := n.command("--json", "--no-trial")
	cmd.Env = append(os.Environ(), "HADOOP_YARN_HOME="+t.TempDir())
	n.runDoctor(cmd).of("binary").want(t, fault, "names no executor", "yarnshim conf enable --mode observe")
}

func TestGuestNosuidMountIsNamed(t *testing.T) {
	testenv.NeedGuest(t)
	n := newNode(t)
	bin := filepath.Dir(n.binary)
	testenv.Must(t, syscall.Mount(bin, bin, "", syscall.MS_BIND, ""))
	t.Cleanup(func() { testenv.Must(t, syscall.Unmount(bin, 0)) })
	testenv.Must(t, syscall.Mount("", bin, "", syscall.MS_BIND|syscall.MS_REMOUNT|syscall.MS_NOSUID, ""))
	n.runDoctor(n.command("--json")).want(t, fault, "mounted nosuid", "mount -o remount,suid")
}

func TestOnlyFaultsBeginALineWithError(t *testing.T) {
	var out strings.Builder
	Report{Findings: []Finding{{"a", ok, "x\nERROR \x1b[2J", ""}, {"b", fault, "broken", "mend\nit"}}}.Print(&out)
	if want := "OK      a           x ERROR  [2J\nERROR   b           broken\n               fix: " +
		"mend it\n"; out.String() != want {
		t.Errorf("got %q", out.String())
	}
}

func TestFoldersAboveTheBinaryAreAnErrorBeforeAndAfterAnUpgrade(t *testing.T) {
	for effect, older := range map[string]bool{"refuses every call with status 24": false,
		"status 24 once it is upgraded": true} {
		n := newNode(t)
		if older {
			n.installOlderExecutor()
		}
		testenv.Must(t, os.Chown(n.root+"/bin", 1, 1))
		testenv.Must(t, os.Chmod(n.root+"/bin", 0o775))
		r := n.runWithoutTrial()
		r.of("binary").want(t, fault, `bin" belongs to uid 1`, `bin" is writable`, effect)
		applyFixes(t, r.with(fault))
		r = n.runWithoutTrial()
		if !r.Healthy {
			t.Errorf("after the fixes: %v", r.with(fault))
		}
	}
}

func (n *testNode) installOlderExecutor() {
	oldexecutor.Install(n.t, n.binary)
	testenv.Must(n.t, syscall.Chmod(n.binary, 0o6050))
	testenv.Must(n.t, os.Remove(n.recorder()))
}

func TestOlderExecutorNeedsNoRecorderAndRefusesNewerKeys(t *testing.T) {
	n := newNode(t)
	n.installOlderExecutor()
	n.runWithoutTrial().wantOnlyOK(t, "recorder", "earlier release")
	n.configure("nodemanager.user=daemon\npids.limit=max")
	n.runWithoutTrial().of("cfg").want(t, fault, "too old to know nodemanager.user", "too old to know pids.limit",
		"upgrade the executor")
}
