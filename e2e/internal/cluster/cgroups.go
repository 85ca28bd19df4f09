package cluster

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"yarnshim/procfs"
)

const cgroupRoot = "/sys/fs/cgroup"

// cgroups are the cluster's own, so that all that is made beneath them is the cluster's too.
// On v1 they lie beneath the caller's. On v2 the caller's cgroup holds processes and so cannot
// have children with the memory controller: systemd is asked for a delegated scope.
type cgroups struct {
	v1     map[string]string // by controller, the path within its hierarchy
	scope  string            // the folder of the scope
	usable bool
}

// CgroupPaths returns a process's cgroup for each controller, or for "" on v2. Unreadable is the same as none.
func CgroupPaths(pid int) map[string]string {
	paths, _ := procfs.FS{Root: "/proc"}.Cgroups(pid)
	return paths
}

func planCgroups(name string) cgroups {
	own := CgroupPaths(os.Getpid())
	g := cgroups{v1: map[string]string{}}
	for _, controller := range []string{"memory", "freezer", "cpu"} {
		if path, mounted := own[controller]; mounted && own["memory"] != "" {
			g.v1[controller] = filepath.Join(path, name)
		}
	}
	return g
}

func (g cgroups) v1Dir(controller string) string {
	return filepath.Join(cgroupRoot, controller, g.v1[controller])
}

func (g cgroups) v1Dirs() (dirs []string) {
	for controller := range g.v1 {
		dirs = append(dirs, g.v1Dir(controller))
	}
	return dirs
}

// scopeCommand returns the prefix that starts a command in a delegated scope, if that is needed and works.
func (g cgroups) scopeCommand(ctx context.Context) []string {
	prefix := []string{"systemd-run", "--scope", "--quiet", "--collect", "--property=Delegate=yes"}
	if os.Geteuid() != 0 {
		prefix = append(prefix, "--user")
	}
	if len(g.v1) > 0 || run(ctx, prefix[0], append(prefix[1:], "true")...) != nil {
		return nil
	}
	return prefix
}

func (c *Cluster) makeCgroups(context.Context) error {
	var err error
	if len(c.cgroups.v1) > 0 {
		err = c.cgroups.makeV1()
	} else {
		err = c.enterScope()
	}
	c.cgroups.usable = err == nil
	if c.options.CPUCgroups || c.options.Profile == BinaryAlone {
		return c.prepareHandlers()
	}
	if err != nil && c.options.Profile != RSSPolling {
		c.options.Progress("no cgroup can be made, so yarnshim will follow process trees: %v", err)
	}
	return nil
}

// daemonDirs are the v1 cgroups that the daemons run in. The keeper stays outside, to remove them.
func (g cgroups) daemonDirs() (dirs []string) {
	for _, controller := range []string{"memory", "freezer"} {
		if g.v1[controller] != "" {
			dirs = append(dirs, g.v1Dir(controller))
		}
	}
	return dirs
}

func (g cgroups) makeV1() error {
	for _, dir := range g.daemonDirs() {
		if err := makeOpenDir(dir); err != nil {
			return err
		}
	}
	return nil
}

// addDaemon puts a daemon in the cluster's cgroups. In a scope it started there.
func (g cgroups) addDaemon(pid int) (err error) {
	if g.usable {
		for _, dir := range g.daemonDirs() {
			err = errors.Join(err, enter(dir, pid))
		}
	}
	return err
}

// enterScope moves the keeper, and so all that it will start, to a leaf of its scope.
// systemd removes the scope once it is empty.
func (c *Cluster) enterScope() error {
	path := CgroupPaths(c.keeper.PID())[""]
	if path == CgroupPaths(os.Getpid())[""] {
		return errors.New("systemd gave no delegated scope")
	}
	c.cgroups.scope = filepath.Join(cgroupRoot, path)
	leaf := filepath.Join(c.cgroups.scope, "daemons")
	if err := errors.Join(makeOpenDir(leaf), enter(leaf, c.keeper.PID())); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(c.cgroups.scope, "cgroup.subtree_control"), []byte("+memory"), 0)
}

func enter(dir string, pid int) error {
	return os.WriteFile(filepath.Join(dir, "cgroup.procs"), []byte(strconv.Itoa(pid)), 0)
}

// handlerController is the controller that the NodeManager makes cgroups for, if it does.
func (c *Cluster) handlerController() string {
	if c.options.Profile == BinaryAlone {
		return "memory"
	}
	return "cpu"
}

// hierarchy is the NodeManager's cgroups.hierarchy. Its handlers write to that cgroup itself.
func (c *Cluster) hierarchy() string {
	return filepath.Join(c.cgroups.v1[c.handlerController()], "hadoop-yarn")
}

func (c *Cluster) prepareHandlers() error {
	controller := c.handlerController()
	if !c.cgroups.usable || c.cgroups.v1[controller] == "" {
		return fmt.Errorf("a writable cgroup v1 %s hierarchy is %w", controller, ErrUnavailable)
	}
	own, dir := c.cgroups.v1Dir(controller), filepath.Join(cgroupRoot, controller, c.hierarchy())
	return errors.Join(os.MkdirAll(dir, 0o755), os.Chmod(own, 0o755), c.folder.giveToDaemons(dir))
}

// ofContainers lists the cgroups that are named after a container.
func (g cgroups) ofContainers() (found []string) {
	for _, root := range append(g.v1Dirs(), g.scope) {
		_ = filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
			if err == nil && strings.Contains(entry.Name(), "container_") {
				found = append(found, path)
			}
			return nil
		})
	}
	return found
}
