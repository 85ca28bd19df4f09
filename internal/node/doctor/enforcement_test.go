package doctor

import (
	"os"
	"strings"
	"testing"
	"time"

	"yarnshim/internal/executor/cfg"
	"yarnshim/internal/executor/guard"
	"yarnshim/internal/testutil/testenv"
)

func TestHadoopsVersionDecidesWhetherItsCheckKills(t *testing.T) {
	n := newNode(t)
	n.setProperties(map[string]string{"pmem-check-enabled": "true"})
	for mode, faulty := range map[string]string{"observe": "3.4", "enforce": "2.10"} {
		n.configure("mode=" + mode)
		for _, version := range []string{"2.10", "3.4"} {
			if r := n.runWithoutTrial("--hadoop", version); r.Healthy == (version == faulty) || r.Hadoop != version {
				t.Errorf("%s on %s: %+v", mode, version, r)
			}
		}
	}
	n.configure("mode=enforce") // the loop ends with either mode
	testenv.Must(t, os.Remove(n.root+"/lib/"+hadoopJar))
	r := n.runWithoutTrial()
	r.want(t, warning, "its version was not found", "if this is Hadoop 3.1 or earlier: Hadoop's own pmem-check-enabled")
	if !r.Healthy || r.Hadoop != "" {
		t.Errorf("with no version: %+v", r)
	}
	n.configure("mode=observe")
	n.setProperties(nil)
	n.runWithoutTrial().of("enforcement").want(t, fault, "nothing limits memory")
}

func TestUsersWhoAreOnlyObservedAreNamed(t *testing.T) {
	n := newNode(t)
	n.configure("mode=enforce\nobserve.users=ana,bo")
	n.runWithoutTrial().of("enforcement").want(t, ok, "only observes the users in observe.users: ana, bo")
	n.configure("mode=enforce")
	if found := n.runWithoutTrial().of("enforcement").Findings; len(found) != 1 ||
		strings.Contains(found[0].Message, "observe.users") {
		t.Errorf("with no such users: %v", found)
	}
}

func TestHadoopIsFoundOnTheClassPathOrInItsHome(t *testing.T) {
	n := newNode(t)
	n.writeJar("hadoop-yarn-server-nodemanager.jar") // Bigtop's link
	n.runWithoutTrial().wantOnlyOK(t, "hadoop", "3.4, by ")

	t.Setenv("HADOOP_YARN_HOME", n.root)
	c := &checker{}
	c.findHadoop()
	if c.Hadoop.String() != "3.4" {
		t.Errorf("in its home: %v", c.findings)
	}
	n.runWithoutTrial("--hadoop", "2.9").of("plugin").want(t, fault, "needs Hadoop 2.10")
}

func TestClassThatTheNodeManagerCannotLoadIsAnError(t *testing.T) {
	n := newNode(t)
	testenv.Must(t, os.Chmod(n.root+"/lib/yarnshim-plugin.jar", 0o600))
	n.runWithoutTrial().of("plugin").want(t, fault, "its user cannot read it")
	n.setProperties(map[string]string{classKey: "site.Executor"})
	n.runWithoutTrial().of("plugin").want(t, fault, `"site.Executor" is not on`)
	n.writeJar("site.jar", "site/Executor.class")
	n.runWithoutTrial().of("plugin").want(t, warning, "may not call yarnshim")
}

func TestSiteThatIsNewerThanTheNodeManagerIsAWarning(t *testing.T) {
	n := newNode(t)
	n.startNodeManager("--reuid", "1")
	n.runWithoutTrial().wantNothingOf(t, "yarn-site")
	testenv.Must(t, os.Chtimes(n.site, time.Time{}, time.Now().Add(time.Minute)))
	n.runWithoutTrial().of("yarn-site").want(t, warning, "restart the NodeManager")
}

func TestDockerAndRunc(t *testing.T) {
	const delegate = "/the/delegate"
	enforcing := func(client string) cfg.Settings {
		return cfg.Settings{Delegate: delegate, DockerMode: guard.Enforce, DockerBinary: client}
	}
	inOpenFolder := testenv.SharedDir(t) + "/docker"
	testenv.Copy(t, "/usr/bin/env", inOpenFolder)
	for _, c := range []struct {
		runtimes string
		settings cfg.Settings
		severity Severity
		want     string
	}{
		{"default", cfg.Settings{Delegate: delegate}, ok, ""},
		{"default,docker", cfg.Settings{}, fault, "with no delegate they fail"},
		{"Docker", cfg.Settings{Delegate: delegate, DockerMode: guard.Observe}, warning, "docker.mode = enforce"},
		{"docker", cfg.Settings{Delegate: delegate, Unprivileged: true}, warning, "under privilege = none"},
		{"docker", enforcing("/usr/bin/env"), ok, "enforces on Docker"},
		{"docker", enforcing("docker"), fault, "is not the absolute path of a program"},
		{"docker", enforcing("/no/such"), fault, "is not the absolute path of a program"},
		{"docker", enforcing(inOpenFolder), fault, "only root may be able to change docker.binary"},
		{"runc", cfg.Settings{Delegate: delegate}, warning, "runc containers are not guarded"},
	} {
		n := &testNode{t: t, site: t.TempDir() + "/yarn-site.xml"}
		n.setProperties(map[string]string{"runtime.linux.allowed-runtimes": c.runtimes})
		c.settings.Mode = guard.Enforce
		e := &checker{Options: Options{YarnSite: n.site}, settings: &c.settings}
		e.readSite()
		e.checkRuntimes()
		if c.want == "" && e.findings != nil {
			t.Errorf("%s gave %v", c.runtimes, e.findings)
		}
		Report{Findings: e.findings}.want(t, c.severity, c.want)
	}
}

func TestDelegateAndDockerOnANode(t *testing.T) {
	n := newNode(t)
	delegate, docker := n.root+"/bin/delegate", map[string]string{"runtime.linux.allowed-runtimes": "docker"}
	testenv.Copy(t, "/usr/bin/true", delegate)
	n.configure("docker.mode=enforce\ndelegate=" + delegate)
	n.setProperties(docker, map[string]string{"resource.memory.enabled": "true"})
	n.runWithoutTrial().of("runtimes").want(t, warning, "is not setuid", "own kernel limit")
	testenv.Must(t, os.Chmod(delegate, 0o700))
	n.setProperties(docker, map[string]string{classKey: stockClass})
	n.runWithoutTrial().of("runtimes").want(t, fault, "cannot run the delegate", "not guarded without the plugin")
	n.setProperties(nil)
	r := n.runWithoutTrial().of("runtimes")
	r.want(t, warning, "cannot run the delegate")
	applyFixes(t, r.Findings)
	n.runWithoutTrial().wantNothingOf(t, "runtimes")
}

func TestReadiness(t *testing.T) {
	n := newNode(t)
	want := func(node string, healthy, toObserve, toEnforce bool) {
		t.Helper()
		r := n.runDoctor(n.command("--json"))
		if r.Healthy != healthy || r.ReadyToObserve != toObserve || r.ReadyToEnforce != toEnforce {
			t.Errorf("a node that %s: %+v", node, r)
		}
	}
	n.setProperties(map[string]string{"pmem-check-enabled": "true", "resource.memory.enforced": "false"})
	want("enforces twice", false, true, false)
	n.configure("mode=observe")
	want("observes", true, true, true)
	n.configure("")
	n.setProperties(nil)
	testenv.Must(t, os.Remove(n.recorder()))
	want("records nothing", true, false, true)
	testenv.Must(t, os.Remove(n.root+"/lib/yarnshim-plugin.jar"))
	want("cannot start", false, false, false)
}
