package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"yarnshim/e2e/internal/cluster"
	"yarnshim/internal/testutil/testenv"
)

const (
	nmKey        = "yarn.nodemanager."
	smapsOn      = nmKey + "container-monitor.procfs-tree.smaps-based-rss.enabled=true"
	treeKey      = nmKey + "container-monitor.process-tree.class"
	hadoopsTree  = "org.apache.hadoop.yarn.util.ProcfsBasedProcessTree"
	smapsTree    = treeKey + "=" + hadoopsTree
	monitorKills = nmKey + "resource.memory.enforced=false"
	noVirtual    = nmKey + "vmem-check-enabled=false"

	// Each passes a limit of 128 MiB until it is resumed: with memory of its own, or with a mapped file of 204 MiB.
	takesMemory = "workload -hold 5m hold 200 & pause; kill $!"
	mapsAFile   = "workload -hold 5m -scale 5 map-shared & pause; kill $!"
)

// renderedNode is a node whose two files "yarnshim conf" writes anew for each restart.
type renderedNode struct {
	*node
	program, version, site, cfg string
	data                        string // the harness's own files as Hiera data, less all that bears on enforcement
}

func startRendered(t *testing.T, version string, profile cluster.Profile) *renderedNode {
	n := &renderedNode{program: testenv.Binary(t, "yarnshim"), version: version}
	n.node = startNode(t, cluster.Options{Version: version, Profile: profile, Properties: map[string]string{nmKey + "container-monitor.interval-ms": "200"}})
	n.site, n.cfg, n.data = n.ConfDir()+"/yarn-site.xml", n.ConfDir()+"/container-executor.cfg", t.TempDir()+"/data.yaml"
	n.conf(t, "unset", n.site, nmKey+"container-executor.class", treeKey, nmKey+"pmem-check-enabled", nmKey+"vmem-check-enabled",
		nmKey+"elastic-memory-control.enabled", nmKey+"resource.memory.enforced")
	data := n.conf(t, "import", n.site)
	if profile != cluster.RSSPolling {
		n.conf(t, "unset", n.cfg, "yarnshim/mode")
		data += n.conf(t, "import", n.cfg)
	}
	testenv.Must(t, os.WriteFile(n.data, []byte(data), 0o644))
	logging, err := os.ReadFile(n.ConfDir() + "/log4j.properties")
	testenv.Must(t, err)
	const audit = "log4j.logger.org.apache.hadoop.yarn.server.nodemanager.containermanager.monitor.ContainersMonitorImpl.audit=DEBUG\n"
	testenv.Must(t, os.WriteFile(n.ConfDir()+"/log4j.properties", append(logging, audit...), 0o644))
	return n
}

func (n *renderedNode) conf(t *testing.T, args ...string) string {
	t.Helper()
	var complaints strings.Builder
	cmd := exec.Command(n.program, append([]string{"conf"}, args...)...)
	cmd.Stderr = &complaints
	out, err := cmd.Output()
	if err != nil && (args[0] != "check" || cmd.ProcessState.ExitCode() != 1) {
		t.Fatalf("%q: %v: %s", args, err, &complaints)
	}
	return string(out)
}

// render writes the files, and requires that "conf check" names the rules. The profile may be empty.
func (n *renderedNode) render(t *testing.T, profile string, settings []string, rules ...string) {
	t.Helper()
	render := []string{"render", "--hadoop", n.version, "--data", n.data, "--profile", profile}
	check := []string{"check", "--json", "--hadoop", n.version, n.site}
	testenv.Must(t, os.WriteFile(n.site, []byte(n.conf(t, slices.Concat(render, settings)...)), 0o644))
	if testenv.Exists(n.cfg) {
		testenv.Must(t, os.WriteFile(n.cfg, []byte(n.conf(t, append(render, "--format", "cfg")...)), 0o644))
		check = append(check, "--cfg", n.cfg)
	}
	var report struct{ Findings []struct{ Rule string } }
	testenv.Must(t, json.Unmarshal([]byte(n.conf(t, check...)), &report))
	if testenv.Contains(t, fmt.Sprint(report), rules...); rules == nil && len(report.Findings) > 0 {
		t.Errorf("the check finds %v", report)
	}
}

func (n *renderedNode) restart(t *testing.T) {
	t.Helper()
	testenv.Must(t, n.KillNodeManager(callContext(t)))
	testenv.Must(t, n.StartNodeManager(callContext(t)))
}

// log joins the logs of every start of the NodeManager.
func (n *renderedNode) log() (text string) {
	paths, _ := filepath.Glob(n.ScratchDir() + "/../daemon-logs/NodeManager-*.log")
	for _, path := range paths {
		content, _ := os.ReadFile(path)
		text += string(content)
	}
	return text
}

// spared requires that a job lives on after Hadoop's monitor has measured it ten times, at a size that matches usage.
func (n *renderedNode) spared(t *testing.T, script, usage string) *job {
	t.Helper()
	j := n.start(t, 128, script)
	j.awaitOutput("ready")
	reading := regexp.MustCompile(j.ID + `: ` + usage + ` of 128 MB physical`)
	before := len(reading.FindAllString(n.log(), -1))
	testenv.Eventually(t, "the monitor measures "+usage, func() bool { return len(reading.FindAllString(n.log(), -1)) >= before+10 })
	j.resume()
	j.endsWith(0)
	return j
}

const overLimit, underLimit = `2\d\d(\.\d)? MB`, `\d\d?(\.\d)? MB`

func (n *renderedNode) killedByHadoop(t *testing.T, script string) {
	t.Helper()
	testenv.Contains(t, n.start(t, 128, script).endsWith(cluster.KilledForMemory), "Dump of the process-tree")
}

func yarnshimsProfiles(t *testing.T, n *renderedNode) {
	t.Run("yarnshim", func(t *testing.T) {
		n.render(t, "yarnshim", nil)
		n.restart(t)
		n.start(t, 128, "overrun 200").isKilledAt(128)
	})
	t.Run("observe", func(t *testing.T) {
		settings, rule := []string(nil), "nothing-limits-memory"
		if strings.HasPrefix(n.version, "2.") { // whose monitor would kill the job
			settings = []string{nmKey + "pmem-check-enabled=false", noVirtual}
		}
		n.render(t, "observe", settings, rule)
		n.restart(t)
		j := n.start(t, 128, takesMemory)
		testenv.Eventually(t, "the supervisor notes the overrun", func() bool { return j.logs("would kill") })
		j.resume()
		j.endsWith(0)
		testenv.Contains(t, j.Log("yarnshim.jsonl"), `"would_kill"`)
	})
}

func TestRenderedProfilesOfYarnshim(t *testing.T) {
	n := startRendered(t, cluster.DefaultVersion, cluster.Plugin)
	yarnshimsProfiles(t, n)
	n.finish(t)
}
