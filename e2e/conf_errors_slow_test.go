//go:build slow

package e2e

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"yarnshim/e2e/internal/cluster"
	"yarnshim/internal/testutil/testenv"
)

const (
	rmKey        = "yarn.resourcemanager."
	hadoopServer = "org.apache.hadoop.yarn.server."
)

// checkedFolder is a cluster's configuration folder, which each subtest spoils in its own way.
type checkedFolder struct {
	*renderedNode
	checkOptions []string
}

func folderOf(t *testing.T, n *node, checkOptions ...string) checkedFolder {
	return checkedFolder{&renderedNode{node: n, program: testenv.Binary(t, "yarnshim"),
		site: n.ConfDir() + "/yarn-site.xml", cfg: n.ConfDir() + "/container-executor.cfg"}, checkOptions}
}

// set edits a file until the test ends. A setting without a value is removed.
func (f checkedFolder) set(t *testing.T, path string, settings ...string) {
	t.Helper()
	before, err := os.ReadFile(path)
	testenv.Must(t, err)
	t.Cleanup(func() { testenv.Must(t, os.WriteFile(path, before, 0o644)) })
	for _, setting := range settings {
		f.conf(t, map[bool]string{true: "set", false: "unset"}[strings.Contains(setting, "=")], "--force", path, setting)
	}
}

// hasErrors requires that "conf check" finds errors under these rules, and under no other.
func (f checkedFolder) hasErrors(t *testing.T, rules ...string) {
	t.Helper()
	var report struct {
		Findings []struct{ Rule, Severity, Message string }
	}
	printed := f.conf(t, slices.Concat([]string{"check", "--json", f.ConfDir()}, f.checkOptions)...)
	testenv.Must(t, json.Unmarshal([]byte(printed), &report))
	var found []string
	for _, finding := range report.Findings {
		if finding.Severity == "error" {
			found = append(found, finding.Rule)
		}
	}
	if slices.Sort(found); !slices.Equal(slices.Compact(found), rules) {
		t.Errorf("want the errors %q, but the check finds %+v", rules, report.Findings)
	}
}

// run starts a daemon, and returns its log once it has exited or logged that it is ready.
func (f checkedFolder) run(t *testing.T, daemon, ready string, javaOptions ...string) (log string, started bool) {
	t.Helper()
	class := hadoopServer + strings.ToLower(daemon) + "." + daemon
	d, err := f.StartDaemon(daemon, slices.Concat(f.Java(), javaOptions, []string{class})...)
	testenv.Must(t, err)
	if err = d.Await(callContext(t), ready); err == nil {
		testenv.Must(t, d.Kill(callContext(t)))
	} else if !strings.Contains(err.Error(), "has exited") {
		t.Fatal(errors.Join(err, d.Kill(callContext(t))))
	}
	return d.Log(), err == nil
}

func (f checkedFolder) doesNotStart(t *testing.T, daemon, reason string, javaOptions ...string) {
	t.Helper()
	log, started := f.run(t, daemon, "Registered with ResourceManager", javaOptions...)
	if testenv.Contains(t, log, reason); started {
		t.Errorf("the %s started", daemon)
	}
}

func TestRulesThatStopADaemon(t *testing.T) {
	const nodeManager, resourceManager = "NodeManager", "ResourceManager"
	const noMemory, noCores = "yarn.scheduler.minimum-allocation-mb=0", "yarn.scheduler.minimum-allocation-vcores=0"
	const scheduler, ha = rmKey + "scheduler.class=" + hadoopServer + "resourcemanager.scheduler.", rmKey + "ha.enabled=true"
	f := folderOf(t, &node{Cluster: startCluster(t, cluster.Options{
		Version: cluster.DefaultVersion, Profile: cluster.RSSPolling, NoYARN: true,
	})})
	f.hasErrors(t)
	for _, c := range []struct{ rule, daemon, reason, settings string }{
		{"class-name", nodeManager, "LinuxContainerExector not found",
			nmKey + "container-executor.class=" + hadoopServer + "nodemanager.LinuxContainerExector"},
		{"aux-service-class", nodeManager, "Class name not provided for auxiliary service", nmKey + "aux-services=spark_shuffle"},
		{"process-tree", nodeManager, "yarnshim.ProcessTree not found", treeKey + "=yarnshim.ProcessTree"},
		{"template-markup", nodeManager, `For input string: "<%=`, nmKey + "resource.memory-mb=<%= @mb %>"},
		{"reference-loop", nodeManager, "substitution depth too large", nmKey + "resource.memory-mb=${a}|a=${b}|b=${a}"},
		{"ha-incomplete", nodeManager, "Error starting NodeManager", ha},
		{"ha-incomplete", resourceManager, "hostname.b or", ha + "|" + rmKey + "ha.rm-ids=a,b|" + rmKey + "hostname.a=127.0.0.1"},
		{"allocation-range", resourceManager, "Invalid resource scheduler memory", noMemory},
	} {
		t.Run(c.rule, func(t *testing.T) {
			f.set(t, f.site, strings.Split(c.settings, "|")...)
			f.hasErrors(t, c.rule)
			f.doesNotStart(t, c.daemon, c.reason)
		})
	}
	t.Run("kerberos-login", func(t *testing.T) {
		core := f.ConfDir() + "/core-site.xml"
		testenv.Must(t, f.WriteSite("core-site.xml", map[string]string{"hadoop.security.authentication": "kerberos"}))
		defer os.Remove(core)
		f.set(t, f.site, nmKey+"principal=yarn/localhost@EXAMPLE.ORG")
		f.hasErrors(t, "kerberos-login")
		kdc, err := f.FreeAddress()
		testenv.Must(t, err)
		realm := filepath.Join(f.ScratchDir(), "krb5.conf")
		testenv.Must(t, os.WriteFile(realm, fmt.Appendf(nil,
			"[libdefaults]\ndefault_realm = EXAMPLE.ORG\n[realms]\nEXAMPLE.ORG = {\nkdc = %s\n}\n", kdc), 0o644))
		f.doesNotStart(t, nodeManager, "from keytab /etc/krb5.keytab", "-Djava.security.krb5.conf="+realm)
	})
	for name, settings := range map[string][]string{
		"FairScheduler allows zero":       {scheduler + "fair.FairSchedular", noMemory, noCores},
		"FifoScheduler allows zero cores": {scheduler + "fifo.FifoSchedular", noCores},
	} {
		t.Run(name+", once its name is fixed", func(t *testing.T) {
			f.set(t, f.site, settings...)
			f.hasErrors(t, "class-name")
			f.conf(t, "check", "--fix", f.ConfDir())
			f.hasErrors(t)
			if log, started := f.run(t, resourceManager, "Transitioned to active state"); !started {
				t.Error(log)
			}
		})
	}
}

func startSetuidNode(t *testing.T, properties map[string]string) checkedFolder {
	n := startNode(t, cluster.Options{Version: cluster.DefaultVersion, Properties: properties})
	if !n.Setuid() {
		testenv.Missing(t, "needs root and a cgroup")
	}
	// The harness's node offers more memory than a test machine has.
	return folderOf(t, n, "--host", "--user", "daemon", "--ignore", "memory-above-ram")
}

// fails requires that a job never runs, and returns its diagnostics.
func (f checkedFolder) fails(t *testing.T) string {
	t.Helper()
	j := f.start(t, 128, "echo ran")
	result, err := j.Wait(callContext(t))
	if testenv.Must(t, err); result.Status == 0 || j.Log("stdout") != "" {
		t.Errorf("the job ran: %+v", result)
	}
	return result.Diagnostics
}

func TestRulesThatHarmContainers(t *testing.T) {
	f := startSetuidNode(t, map[string]string{nmKey + "yarnshim.memory-kill-status": "137"})
	t.Run("kill-status", func(t *testing.T) {
		f.hasErrors(t, "kill-status")
		f.start(t, 128, "overrun 200").isKilledAt(128)
	})
	f.set(t, f.site, nmKey+"yarnshim.memory-kill-status", nmKey+"container-monitor.interval-ms=200")
	t.Run("nothing-limits-memory", func(t *testing.T) {
		f.set(t, f.cfg, "yarnshim/mode=observe")
		f.hasErrors(t, "nothing-limits-memory")
		j := f.start(t, 128, takesMemory)
		testenv.Eventually(t, "the supervisor notes the overrun", func() bool { return j.logs("would kill") })
		j.resume()
		j.endsWith(0)
	})
	t.Run("local-user", func(t *testing.T) {
		f.set(t, f.cfg, "banned.users="+cluster.JobUser)
		f.hasErrors(t, "local-user")
		testenv.Contains(t, f.fails(t), "banned")
	})
	t.Run("bad-boolean and double-enforcement", func(t *testing.T) {
		f.set(t, f.site, nmKey+"pmem-check-enabled=no", monitorKills, treeKey)
		f.hasErrors(t, "bad-boolean", "double-enforcement")
		f.restart(t)
		f.killedByHadoop(t, mapsAFile)
	})
	t.Run("no-delegate", func(t *testing.T) {
		const runtime = nmKey + "runtime.linux."
		f.set(t, f.site, runtime+"allowed-runtimes=default,docker", runtime+"type=docker", runtime+"docker.image-name=a")
		f.hasErrors(t, "no-delegate")
		f.restart(t)
		testenv.Contains(t, f.fails(t)+f.NodeManagerLog(), "delegate")
	})
	t.Run("no-size", func(t *testing.T) {
		f.set(t, f.site, nmKey+"container-executor.class="+hadoopServer+"nodemanager.LinuxContainerExecutor", treeKey)
		f.hasErrors(t, "no-size")
		f.restart(t)
		testenv.Contains(t, f.fails(t), "size")
	})
}

func TestRulesThatStopTheExecutor(t *testing.T) {
	f := startSetuidNode(t, nil)
	f.hasErrors(t)
	testenv.Must(t, f.KillNodeManager(callContext(t)))
	chmod := func(t *testing.T, path string, mode os.FileMode) {
		info, err := os.Stat(path)
		testenv.Must(t, errors.Join(err, os.Chmod(path, mode)))
		t.Cleanup(func() { testenv.Must(t, os.Chmod(path, info.Mode())) })
	}
	for _, c := range []struct {
		rule, reason string
		spoil        func(*testing.T)
	}{
		{"cfg-setting", "obsreve", func(t *testing.T) { f.set(t, f.cfg, "yarnshim/mode=obsreve") }},
		{"executor-group", "group is not set", func(t *testing.T) { f.set(t, f.cfg, nmKey+"linux-container-executor.group") }},
		{"nodemanager-user", "nodemanager.user", func(t *testing.T) { f.set(t, f.cfg, "yarnshim/nodemanager.user=bin") }},
		{"cfg-owner", "writable", func(t *testing.T) { chmod(t, f.cfg, 0o664) }},
		{"binary", "setuid", func(t *testing.T) { chmod(t, f.Executor(), 0o750) }},
		{"cfg-place", "container-executor.cfg", func(t *testing.T) {
			if testenv.Exists("/etc/hadoop/conf/container-executor.cfg") {
				t.Skip("the executor would read this machine's own cfg")
			}
			testenv.Must(t, os.Rename(f.cfg, f.cfg+".away"))
			t.Cleanup(func() { testenv.Must(t, os.Rename(f.cfg+".away", f.cfg)) })
		}},
		{"cgroup-hierarchy", "yarnshim-test-absent", func(t *testing.T) {
			own, onV1 := cluster.CgroupPaths(os.Getpid())["memory"]
			if !onV1 {
				t.Skip("Hadoop 3.4 needs cgroup v1")
			}
			// Only root can make a cgroup beneath the test's own, and the NodeManager is not root.
			f.set(t, f.site, nmKey+"resource.memory.enabled=true",
				nmKey+"linux-container-executor.cgroups.hierarchy="+filepath.Join(own, "yarnshim-test-absent"))
		}},
	} {
		t.Run(c.rule, func(t *testing.T) {
			c.spoil(t)
			f.hasErrors(t, c.rule)
			f.doesNotStart(t, "NodeManager", c.reason)
		})
	}
}

// layOutJars links Hadoop's jars into the folders of Apache's tarball, and returns the variables that name them.
func (f checkedFolder) layOutJars(t *testing.T) []string {
	_, classPath, err := cluster.Classes(callContext(t), cluster.DefaultVersion)
	testenv.Must(t, err)
	jars, _ := filepath.Glob(classPath + ".jar")
	for _, jar := range jars {
		part := map[bool]string{true: "mapreduce", false: "common"}[strings.HasPrefix(filepath.Base(jar), "hadoop-mapreduce")]
		dir := filepath.Join(f.ScratchDir(), "share/hadoop", part)
		testenv.Must(t, errors.Join(os.MkdirAll(dir, 0o755), os.Symlink(jar, filepath.Join(dir, filepath.Base(jar)))))
	}
	return []string{"HADOOP_COMMON_HOME=" + f.ScratchDir(), "HADOOP_MAPRED_HOME=" + f.ScratchDir()}
}

func TestRulesThatStopMapReduce(t *testing.T) {
	f := folderOf(t, &node{Cluster: startCluster(t, cluster.Options{
		Version: cluster.DefaultVersion, Profile: cluster.RSSPolling, MapReduce: true,
		Properties: map[string]string{"yarn.scheduler.maximum-allocation-mb": "1024", rmKey + "am.max-attempts": "1"},
	})})
	mapred, input := f.ConfDir()+"/mapred-site.xml", f.ScratchDir()+"/words"
	testenv.Must(t, os.WriteFile(input, []byte("a b\n"), 0o644))
	count := func(output string) cluster.Outcome {
		outcome, err := f.Run(longContext(t), append(f.Java(), "org.apache.hadoop.examples.WordCount",
			"-Dmapreduce.job.reduces=0", input, filepath.Join(f.ScratchDir(), output))...)
		testenv.Must(t, err)
		return outcome
	}
	f.hasErrors(t, "allocation-below-master")
	testenv.Contains(t, count("refused").Stderr, "InvalidResourceRequestException", "memory:1536")

	// The NodeManager has the variable, but the default whitelist keeps it from containers.
	f.set(t, mapred, "yarn.app.mapreduce.am.resource.mb=1024", "mapreduce.application.classpath")
	testenv.Must(t, f.KillNodeManager(callContext(t)))
	d, err := f.StartDaemon("NodeManager", slices.Concat([]string{"/usr/bin/env"}, f.layOutJars(t), f.Java(),
		[]string{hadoopServer + "nodemanager.NodeManager"})...)
	testenv.Must(t, err)
	testenv.Must(t, d.Await(callContext(t), "Registered with ResourceManager"))
	f.hasErrors(t, "env-whitelist")
	testenv.Contains(t, count("failed").Stderr, "Could not find or load main class", "MRAppMaster")

	home := ".env=HADOOP_MAPRED_HOME=" + f.ScratchDir()
	f.set(t, mapred, "yarn.app.mapreduce.am"+home, "mapreduce.map"+home)
	f.hasErrors(t)
	if outcome := count("cured"); outcome.Status != 0 {
		t.Errorf("with both cured: %+v", outcome)
	}
}
