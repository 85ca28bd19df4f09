package puppet

import (
	"testing"

	"yarnshim/internal/testenv"
)

const nm = "yarn.nodemanager."

func TestClassRefusesWhatWouldStopTheNodeManager(t *testing.T) {
	onMachine(t, func(m *machine) {
		m.layOutHadoop()
		m.installModule()
		m.hiera("common", data{"properties": data{"a": []string{"1", "2"}, "gone": "x"}, "cfg": data{"min.user.id": 500}})
		m.hiera("node", data{"mode": "observe", "properties": data{"a": []string{"3"}, "gone": nil}})
		testenv.Contains(t, m.apply(changed, "include yarnshim"), "Warning: ", "nothing limits memory")
		m.prints("3", "yarnshim conf get "+yarnSite+" a")
		m.exits(1, "yarnshim conf get "+yarnSite+" gone")

		m.hiera("node", data{"mode": "observe", "properties": data{nm + "vmem-pmem-ratio": 0.5}})
		testenv.Contains(t, m.changesNothing(failed, "include yarnshim"), "File["+yarnSite+"]", "vmem-pmem-ratio", "vmem-ratio")
		m.hiera("node", data{"mode": "observe", "properties": data{nm + "resource.cpu.enabled": true, nm + "linux-container-executor.cgroups.hierarchy": "/no/such"}})
		testenv.Contains(t, m.changesNothing(failed, "include yarnshim"), "File["+yarnSite+"]", "the NodeManager does not start")
		m.hiera("node", data{"cfg": data{"yarnshim": data{"limit.margin": "lots"}}})
		testenv.Contains(t, m.changesNothing(failed, "include yarnshim"), "container-executor.cfg]", `"lots"`)
		m.hiera("node", data{"group": "adm"})
		testenv.Contains(t, m.changesNothing(failed, "include yarnshim"), "daemon is in the group adm")

		// A change of group clears the setuid bit.
		m.sh("usermod -aG adm daemon")
		m.apply(changed, "include yarnshim")
		m.prints("6050 adm", `stat -c '%a %G' "$1"`, executor)
	})
}
