package puppet

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"yarnshim/e2e/internal/cluster"
	"yarnshim/internal/testutil/testenv"
)

// node is a real NodeManager that starts out with nothing of yarnshim's.
type node struct {
	*machine
	*cluster.Cluster
	libDir, workload string
}

func (m *machine) startNode() node {
	ctx, cancel := context.WithTimeout(m.t.Context(), 30*time.Minute) // it may have to wait, and download
	defer cancel()
	workload := testenv.Binary(m.t, "workload")
	c, err := cluster.Start(ctx, cluster.Options{Version: cluster.DefaultVersion, Profile: cluster.RSSPolling})
	if errors.Is(err, cluster.ErrUnavailable) {
		testenv.Missing(m.t, "%v", err)
	}
	testenv.Must(m.t, err)
	m.t.Cleanup(func() {
		if m.t.Failed() {
			m.t.Log(c.Trouble())
		}
		testenv.Must(m.t, c.Close())
	})
	if !c.HasCgroups() {
		testenv.Missing(m.t, "needs a cgroup to write to")
	}
	classPath := filepath.SplitList(c.Java()[2])
	return node{m, c, filepath.Dir(classPath[len(classPath)-1]), workload}
}

func (n node) callContext() context.Context {
	ctx, cancel := context.WithTimeout(n.t.Context(), 2*testenv.Timeout)
	n.t.Cleanup(cancel)
	return ctx
}

func (n node) restart() {
	testenv.Must(n.t, n.KillNodeManager(n.callContext()))
	testenv.Must(n.t, n.StartNodeManager(n.callContext()))
}

// settings keep the executor's cgroups and state inside the cluster's.
func (n node) settings() map[string]string {
	return map[string]string{"cgroup.parent": "self", "state.dir": filepath.Join(n.ConfDir(), "../../state")}
}

// run runs the workload program in a container of 128 MiB, and returns its diagnostics.
func (n node) run(want int, arguments string) string {
	n.t.Helper()
	app, err := n.Submit(n.callContext())
	testenv.Must(n.t, err)
	container, err := app.Start(n.callContext(), cluster.Job{MemoryMiB: 128, Script: n.workload + " " + arguments})
	testenv.Must(n.t, err)
	result, err := container.Wait(n.callContext())
	testenv.Must(n.t, err)
	if result.Status != want {
		n.t.Fatalf("%s ended with %d, want %d\n%s", arguments, result.Status, want, result.Diagnostics)
	}
	testenv.Must(n.t, app.Finish(n.callContext()))
	return result.Diagnostics
}

func (n node) killsAnOverrun() {
	n.t.Helper()
	testenv.Contains(n.t, n.run(cluster.KilledForMemory, "-hold 1m hold 200"), "of 128 MB physical memory used",
		"It held ")
}

// doctorPasses runs doctor inside the cluster's cgroups, beneath which its trial container goes.
func (n node) doctorPasses() {
	n.t.Helper()
	out, err := n.Output(n.callContext(), "/usr/bin/yarnshim", "doctor", "--classpath", n.libDir+"/*")
	testenv.Must(n.t, err)
	testenv.Contains(n.t, out, "OK      trial", "OK      plugin")
}

// TestClass takes a stock node to yarnshim and back, with the deb and the class alone.
func TestClass(t *testing.T) {
	onMachine(t, func(m *machine) {
		const manifest = "include yarnshim"
		m.installModule()
		importer := testenv.Binary(t, "yarnshim")
		n := m.startNode()
		site := filepath.Join(n.ConfDir(), "yarn-site.xml")
		m.sh(`"$1" conf import "$2" >`+code+"/data/common.yaml", importer, site)
		parameters := data{
			"show_diff": true, "conf_dir": n.ConfDir(), "yarn_lib_dir": n.libDir, "cfg": data{"yarnshim": n.settings()},
			"properties": data{"yarn.nodemanager.resource.memory-mb": 1024},
		}
		m.hiera("node", parameters)

		stock := m.read(site)
		testenv.Contains(t, m.changesNothing(unchanged, manifest, "--noop"), "+    <value>yarnshim.Executor</value>")
		if m.read(site) != stock {
			t.Error("--noop changed yarn-site.xml")
		}
		m.apply(changed, manifest)
		m.changesNothing(unchanged, manifest)
		n.restart()
		n.doctorPasses()
		n.killsAnOverrun()
		archived := m.sh(
			`runuser -u yarnshim -- yarnshim archive --spool /var/spool/yarnshim --to "$1"; yarnshim report --json "$1"`, "/var/lib/yarnshim/archive")
		testenv.Contains(t, strings.Join(strings.Fields(archived), ""), `"containers":1,`)

		parameters["ensure"] = "absent"
		m.hiera("node", parameters)
		testenv.Contains(t, m.apply(changed, manifest), "stays installed until the NodeManager has been restarted")
		m.prints("6050", `stat -c %a "$1"`, executor)
		testenv.Must(t, n.KillNodeManager(n.callContext()))
		m.apply(changed, manifest)
		m.prints("", `cd "$1/upper"; find etc usr var/cache/yarnshim -mindepth 1 -name '*yarnshim*' ! -type c`,
			m.layers)
		// DefaultContainerExecutor cannot write to folders that another executor has given to the jobs' user.
		testenv.Must(t, os.RemoveAll(filepath.Join(n.LocalDir(), "usercache")))
		testenv.Must(t, n.StartNodeManager(n.callContext()))
		if diagnostics := n.run(cluster.KilledForMemory, "-hold 1m hold 200"); !strings.Contains(diagnostics,
			"Dump of the process-tree") {
			t.Errorf("the kill was not Hadoop's own:\n%s", diagnostics)
		}
	})
}
