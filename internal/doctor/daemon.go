package doctor

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"yarnshim/procfs"
)

// daemon is a running NodeManager.
type daemon struct {
	classPath string
	unit      string // of systemd, if it is in one
}

func proc() procfs.FS { return procfs.FS{Root: "/proc"} }

// findDaemon looks only at the NodeManager's user: any job can give itself the same command line.
func findDaemon(uid int) *daemon {
	dirs, _ := filepath.Glob("/proc/[0-9]*")
	for _, dir := range dirs {
		if info, err := os.Stat(dir); err != nil || int(info.Sys().(*syscall.Stat_t).Uid) != uid {
			continue
		}
		args := nulSeparated(dir + "/cmdline")
		if !slices.Contains(args, "org.apache.hadoop.yarn.server.nodemanager.NodeManager") {
			continue
		}
		pid, _ := strconv.Atoi(filepath.Base(dir))
		paths, _ := proc().Cgroups(pid)
		return &daemon{classPathOf(args, nulSeparated(dir+"/environ")), unitOf(cmp.Or(paths["name=systemd"], paths[""]))}
	}
	return nil
}

func nulSeparated(path string) []string {
	text, _ := os.ReadFile(path)
	return strings.Split(string(text), "\x00")
}

func classPathOf(args, env []string) (classPath string) {
	for _, variable := range env {
		if value, ok := strings.CutPrefix(variable, "CLASSPATH="); ok {
			classPath = value
		}
	}
	for i, arg := range args[:len(args)-1] {
		if arg == "-cp" || arg == "-classpath" {
			classPath = args[i+1]
		}
	}
	return classPath
}

// unitOf gives the system service that a cgroup belongs to.
func unitOf(cgroup string) string {
	for name := range strings.SplitSeq(cgroup, "/") {
		if strings.HasSuffix(name, ".service") {
			return name
		}
	}
	return ""
}
