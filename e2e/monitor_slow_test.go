//go:build slow

package e2e

import (
	"regexp"
	"testing"

	"yarnshim/e2e/internal/cluster"
	"yarnshim/internal/testenv"
)

// Hadoop's own check is left on while yarnshim only observes, so that its verdicts show which figures it was given.
func TestTheMonitorGetsHeldMemory(t *testing.T) {
	for _, version := range []string{"2.10.2", "3.5.0"} {
		t.Run(version, func(t *testing.T) {
			n := startNode(t, cluster.Options{Version: version, Properties: map[string]string{
				"yarn.nodemanager.container-monitor.process-tree.class": "yarnshim.ProcessTree",
				"yarn.nodemanager.pmem-check-enabled":                   "true",
				"yarn.nodemanager.resource.memory.enforced":             "false",
			}})
			n.needCgroups(t)
			testenv.Must(t, n.SetExecutorSettings("mode=observe"))
			forks := n.start(t, 128, "workload -scale 4 -hold 10m idle-forks & pause; kill $!") // over by RSS
			forks.awaitOutput("ready")
			unmapped := n.start(t, 128, "sleep 7; workload -scale 4 -hold 10m memfd") // 200 MiB that RSS misses
			if text := unmapped.endsWith(cluster.KilledForMemory); !regexp.MustCompile(`Current usage: [12]\d\d(\.\d)? MB of 128 MB`).MatchString(text) {
				t.Error(text)
			}
			forks.resume()
			forks.endsWith(0)
			n.finish(t)
		})
	}
}
