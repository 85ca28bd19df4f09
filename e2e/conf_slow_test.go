//go:build slow

package e2e

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"yarnshim/e2e/internal/cluster"
	"yarnshim/internal/testutil/testenv"
)

func TestRenderedProfilesOnOtherReleases(t *testing.T) {
	for _, version := range cluster.Versions() {
		if version != cluster.DefaultVersion {
			t.Run(version+"/yarnshim", func(t *testing.T) { yarnshimsProfiles(t, startRendered(t, version, cluster.Plugin)) })
			t.Run(version+"/hadoop", func(t *testing.T) { smapsProfile(t, startRendered(t, version, cluster.RSSPolling)) })
		}
	}
}

func TestRulesUnderTheDefaultExecutor(t *testing.T) {
	n := startRendered(t, cluster.DefaultVersion, cluster.RSSPolling)
	t.Run("Hadoop's defaults", func(t *testing.T) {
		n.render(t, "", []string{nmKey + "resource.memory-mb=-1", nmKey + "resource.system-reserved-memory-mb=1024", nmKey + "vmem-check-enable=false"},
			"nothing-limits-memory", "default-node-memory", "near-miss", "vmem-check")
		n.restart(t)
		n.spared(t, takesMemory, overLimit)
		testenv.Contains(t, n.log(), "total resource of <memory:8192,", "Virtual memory check enabled: true")
	})
	t.Run("checks off", func(t *testing.T) {
		n.render(t, "", []string{monitorKills, noVirtual, nmKey + "pmem-check-enabled=false"}, "nothing-limits-memory")
		n.restart(t)
		n.spared(t, takesMemory, overLimit)
	})
	t.Run("monitor off", func(t *testing.T) {
		n.render(t, "hadoop-smaps", []string{nmKey + "container-monitor.enabled=false"}, "monitor-off")
		n.restart(t)
		j := n.start(t, 128, "workload -hold 10s hold 200")
		if j.endsWith(0); strings.Contains(n.log(), j.ID+": 2") {
			t.Error("the monitor measured the job")
		}
		testenv.Contains(t, n.log(), "ContainersMonitor enabled: false")
	})
	t.Run("old spelling", func(t *testing.T) {
		n.render(t, "", []string{strings.Replace(smapsOn, nmKey, nmKey+".", 1), smapsTree, monitorKills, noVirtual}, "smaps-spelling")
		n.restart(t)
		n.killedByHadoop(t, mapsAFile)
	})
	testenv.Must(t, n.KillNodeManager(callContext(t)))
	for _, c := range [][3]string{
		{"vmem-ratio", "vmem-pmem-ratio=0.9", "should be at least 1.0"},
		{"bad-number", "resource.memory-mb=8g", `For input string: "8g"`},
		{"percentage", "resource.percentage-physical-cpu-limit=0", "Illegal value for"},
		{"recovery-port", "address=127.0.0.1:0", "ephemeral server port"},
		{"aux-service-name", "aux-services= mapreduce_shuffle", "is invalid"},
		{"elastic-control", "elastic-memory-control.enabled=true", "not available"},
		{"calculator-class", "resource-calculator.class=org.apache.hadoop.yarn.server.nodemanager.containermanager.linux.resources.CGroupsResourceCalculator", "ResourceCalculatorPlugin"},
		{"node-too-small", "resource.memory-mb=32", "minimum allocations"},
	} {
		t.Run(c[0], func(t *testing.T) {
			n.render(t, "hadoop-smaps", []string{nmKey + c[1]}, c[0])
			err := n.StartNodeManager(callContext(t))
			if testenv.Contains(t, fmt.Sprint(err), c[2]); err == nil {
				testenv.Must(t, n.KillNodeManager(callContext(t)))
			}
		})
	}
}

func TestRulesUnderASetuidExecutor(t *testing.T) {
	n := startRendered(t, cluster.DefaultVersion, cluster.Plugin)
	if !n.Setuid() {
		testenv.Missing(t, "needs root and a cgroup")
	}
	t.Run("smaps measures zero", func(t *testing.T) {
		n.render(t, "observe", []string{smapsOn, smapsTree, monitorKills, noVirtual}, "smaps-measures-zero")
		n.restart(t)
		n.spared(t, takesMemory, "0 ?B")
	})
	t.Run("CPU limit without the handler", func(t *testing.T) {
		const stock = nmKey + "container-executor.class=org.apache.hadoop.yarn.server.nodemanager.LinuxContainerExecutor"
		n.render(t, "observe", []string{stock, nmKey + "linux-container-executor.cgroups.strict-resource-usage=true"}, "cgroups-unused", "no-size")
		n.restart(t)
		j := n.start(t, 128, "pause").paused()
		if cgroup := cluster.CgroupPaths(j.pid("leader"))["cpu"]; strings.Contains(cgroup, j.ID) {
			t.Errorf("the job has the CPU cgroup %s", cgroup)
		}
		j.resume()
		j.endsWith(0)
	})
	t.Run("enable and disable", func(t *testing.T) {
		n.render(t, "", []string{monitorKills}, "rss-polling")
		before, err := os.ReadFile(n.site)
		testenv.Must(t, err)
		n.conf(t, "enable", "--executor", n.Executor(), n.site)
		n.restart(t)
		n.start(t, 128, "overrun 200").isKilledAt(128)
		n.spared(t, mapsAFile, underLimit)
		n.conf(t, "disable", n.site)
		if after, _ := os.ReadFile(n.site); string(after) != string(before) {
			t.Errorf("the file became\n%s", after)
		}
	})
}

func smapsProfile(t *testing.T, n *renderedNode) {
	t.Run("hadoop-smaps", func(t *testing.T) {
		n.render(t, "hadoop-smaps", nil)
		n.restart(t)
		n.killedByHadoop(t, takesMemory)
		n.spared(t, mapsAFile, underLimit)
	})
}

func TestRenderedSettingsOfHadoop(t *testing.T) {
	n := startRendered(t, cluster.DefaultVersion, cluster.RSSPolling)
	smapsProfile(t, n)
	t.Run("nothing limits memory", func(t *testing.T) {
		n.render(t, "", []string{smapsOn, smapsTree, nmKey + "resource.memory.enabled=true"}, "nothing-limits-memory", "smaps-idle", "cgroups-unused")
		n.restart(t)
		n.spared(t, takesMemory, overLimit)
	})
	t.Run("smaps alone has no effect", func(t *testing.T) {
		n.render(t, "", []string{smapsOn, monitorKills, noVirtual}, "smaps-without-class")
		n.restart(t)
		n.killedByHadoop(t, mapsAFile)
	})
	n.finish(t)
}
