//go:build slow

package e2e

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"yarnshim/e2e/internal/cluster"
	"yarnshim/internal/node/doctor"
	"yarnshim/internal/testutil/testenv"
)

// fate is what becomes of a job that first keeps within its size, and then passes it.
type fate string

const (
	guarded   fate = "is killed once it passes its size"
	unguarded fate = "runs unguarded"
	fails     fate = "fails"
)

// nodeState is a way for a node to be, and what must follow from it.
type nodeState struct {
	script  string // for root, after stateFunctions
	restart bool   // the NodeManager restarts after the script
	within  string // the job's first part, if not the usual one
	job     fate
	check   string // the one of doctor's that gives an error, unless the job is guarded
	reason  string // for a job that fails, a phrase in its diagnostics or in the NodeManager's log
}

// stateFunctions begins a state's script, which runs in the cluster's folder.
const stateFunctions = `set -e
site() { "$YARNSHIM" conf set etc/hadoop/yarn-site.xml "${@/#/yarn.nodemanager.}"; }
cfg() { "$YARNSHIM" conf set etc/hadoop/container-executor.cfg "$@"; }
hadoops_check() {
	"$YARNSHIM" conf unset etc/hadoop/yarn-site.xml yarn.nodemanager.container-monitor.process-tree.class
	site pmem-check-enabled=true "$@"
}
restore() { cp -a --remove-destination saved/. .; chown daemon node/logs; chmod 755 node/logs; }
empty_usercache() { rm -rf node/local/usercache/*; }
`

// matrix takes one node through many states, so that it needs one start of a cluster.
type matrix struct {
	*node
	root, yarnshim, version string
	needsRestart            bool // the NodeManager is dead or unhealthy, or has an earlier state's settings
}

func startMatrix(t *testing.T, options cluster.Options) *matrix {
	options.Properties = map[string]string{"yarn.nodemanager.container-monitor.interval-ms": "500"}
	n := startNode(t, options)
	if !n.Setuid() {
		testenv.Missing(t, "needs a setuid executor")
	}
	m := &matrix{node: n, root: filepath.Dir(n.ScratchDir()), yarnshim: testenv.Binary(t, "yarnshim"),
		version: options.Version}
	m.sh(t, `shopt -s nullglob; mkdir -m 755 saved; cp -a --parents bin etc/hadoop/*.{xml,cfg} scratch/*.keytab saved`)
	return m
}

func (m *matrix) sh(t *testing.T, script string) {
	t.Helper()
	cmd := exec.CommandContext(callContext(t), "bash", "-c", stateFunctions+script)
	cmd.Dir, cmd.Env = m.root, append(os.Environ(), "YARNSHIM="+m.yarnshim)
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%s: %v\n%s", script, err, out)
	}
}

// row begins with a sound node, and takes it through some states.
func (m *matrix) row(t *testing.T, name string, states ...nodeState) {
	t.Run(name, func(t *testing.T) {
		defer func() {
			m.needsRestart = m.needsRestart || slices.ContainsFunc(states, func(s nodeState) bool { return s.restart })
		}()
		m.sh(t, "restore; empty_usercache; rm -rf node/logs/*")
		if m.needsRestart && !states[0].restart {
			testenv.Must(t, m.RestartNodeManager(callContext(t)))
		}
		for _, state := range states {
			m.try(t, state)
		}
	})
}

func (m *matrix) try(t *testing.T, state nodeState) {
	m.sh(t, state.script)
	var down error
	if state.restart {
		down = m.RestartNodeManager(callContext(t))
	}
	m.examine(t, state, down != nil)
	got, evidence := fails, "the NodeManager has exited"
	if down == nil {
		got, evidence = m.runJob(t, state)
	} else if !strings.HasPrefix(down.Error(), evidence) {
		t.Fatal(down)
	}
	m.needsRestart = down != nil || strings.Contains(m.NodeManagerLog(), "due to configuration error")
	if got != state.job {
		t.Errorf("got: the job %s\nwant: it %s\n%s", got, state.job, evidence)
	}
	if !strings.Contains(evidence+m.NodeManagerLog(), state.reason) {
		t.Errorf("the job %s, but not with %q:\n%s", got, state.reason, evidence)
	}
}

func (m *matrix) runJob(t *testing.T, state nodeState) (_ fate, evidence string) {
	file := filepath.Join(m.ScratchDir(), fmt.Sprint("input-", m.jobs.Load())) // a new one needs the localizer
	testenv.Copy(t, "/bin/true", file)
	overrun := "overrun 300"
	if state.job == unguarded {
		overrun = "workload -hold 10s hold 300"
	}
	j := m.startJob(t, cluster.Job{MemoryMiB: 128, Files: []string{file},
		Script: fmt.Sprintf("set -e; %s; echo survived; %s", cmp.Or(state.within, "workload -hold 1s hold 40"), overrun)})
	result, err := j.Wait(callContext(t))
	testenv.Must(t, err)
	evidence = fmt.Sprintf("status %d, %s", result.Status, result.Diagnostics)
	switch {
	case result.Status == 0:
		return unguarded, evidence
	case result.Status == cluster.KilledForMemory && strings.Contains(j.Log("stdout"), "survived"):
		return guarded, evidence
	}
	return fails, evidence
}

// examine runs doctor as an operator does, and as the NodeManager does for its health script.
func (m *matrix) examine(t *testing.T, state nodeState, isDown bool) {
	args := []string{m.yarnshim, "doctor", "--json", "--yarn-site", m.ConfDir() + "/yarn-site.xml", "--user", "daemon"}
	if isDown {
		args = append(args, "--classpath", m.Java()[2])
	}
	asRoot, _ := exec.CommandContext(callContext(t), args[0], args[1:]...).Output() // its own tests check the status
	asNodeManager, err := m.Run(callContext(t), args...)
	testenv.Must(t, err)
	for _, text := range []string{string(asRoot), asNodeManager.Stdout} {
		var r doctor.Report
		testenv.Must(t, json.Unmarshal([]byte(text), &r))
		named := slices.ContainsFunc(r.Findings, func(f doctor.Finding) bool {
			return f.Severity == "error" && f.Check == state.check
		})
		launched := slices.ContainsFunc(r.Findings, func(f doctor.Finding) bool {
			return f.Severity == "ok" && f.Check == "trial"
		})
		switch {
		case state.job == guarded && (!r.Healthy || !launched):
			t.Errorf("doctor must pass, with a trial:\n%s", text)
		case state.job != guarded && (r.Healthy || !named):
			t.Errorf("doctor's check of %s must give an error:\n%s", state.check, text)
		case state.job == fails && r.ReadyToEnforce:
			t.Errorf("doctor says that the node is ready:\n%s", text)
		case r.Hadoop == "" || !strings.HasPrefix(m.version, r.Hadoop+"."):
			t.Errorf("doctor takes Hadoop %s for %q", m.version, r.Hadoop)
		}
	}
}
