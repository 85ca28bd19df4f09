package main

import (
	"maps"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"yarnshim/internal/testutil/testenv"
)

// allowedImports is every package that code which can run as root may import. Add one only for work that needs
// root, and give it a place in the reading order of docs/security.md.
var allowedImports = strings.Fields(`
	bufio bytes cmp context encoding/binary encoding/json errors fmt io io/fs maps math math/rand/v2 os
	os/exec os/signal path path/filepath regexp runtime runtime/debug slices strconv strings sync sync/atomic
	syscall time unicode unsafe

	github.com/containerd/cgroups/v3/cgroup2
	golang.org/x/sys/unix

	yarnshim/cgroup
	yarnshim/procfs
	yarnshim/shim
	yarnshim/internal/executor/account
	yarnshim/internal/executor/cfg
	yarnshim/internal/executor/clock
	yarnshim/internal/executor/confine
	yarnshim/internal/executor/garbage
	yarnshim/internal/executor/guard
	yarnshim/internal/executor/identity
	yarnshim/internal/executor/install
	yarnshim/internal/executor/livefiles
	yarnshim/internal/executor/messages
	yarnshim/internal/executor/outcome
	yarnshim/internal/executor/sharefiles
	yarnshim/internal/executor/signals
	yarnshim/internal/text/size
	yarnshim/internal/executor/spoolwriter
	yarnshim/internal/executor/stage
	yarnshim/internal/executor/state
	yarnshim/internal/version
`)

// allowedModules are those that are linked in. All but the first two come with containerd/cgroups.
var allowedModules = strings.Fields(`
	yarnshim
	golang.org/x/sys
	github.com/containerd/cgroups/v3
	github.com/cilium/ebpf
	github.com/containerd/log
	github.com/coreos/go-systemd/v22
	github.com/godbus/dbus/v5
	github.com/opencontainers/runtime-spec
	github.com/sirupsen/logrus
	golang.org/x/exp
	google.golang.org/protobuf
`)

func TestRootRunsOnlyWhatIsAllowed(t *testing.T) {
	for format, allowed := range map[string][]string{
		`{{if and .Module .Module.Main}}{{join .Imports " "}}{{end}}`: allowedImports,
		`{{with .Module}}{{.Path}}{{end}}`:                            allowedModules,
	} {
		list := exec.Command("go", "list", "-deps", "-f", format, ".")
		list.Env = append(os.Environ(), "CGO_ENABLED=0")
		out, err := list.Output()
		testenv.Must(t, err)
		used := map[string]bool{}
		for name := range strings.FieldsSeq(string(out)) {
			used[name] = true
		}
		for _, name := range allowed {
			if !used[name] {
				t.Errorf("%s is no longer used; take it off the list", name)
			}
			delete(used, name)
		}
		if len(used) > 0 {
			t.Errorf("not allowed in the executor: %v", slices.Sorted(maps.Keys(used)))
		}
	}
}
