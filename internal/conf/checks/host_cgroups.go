package checks

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"syscall"

	"yarnshim/internal/executor/account"
	"yarnshim/internal/executor/install"
)

// mountPoint finds a v1 controller, or with "" the unified hierarchy.
func (h *Host) mountPoint(controller string) string {
	for _, m := range h.Mounts {
		if m.Type == "cgroup" && slices.Contains(m.Options, controller) || m.Type == "cgroup2" && controller == "" {
			return m.Point
		}
	}
	return ""
}

// hasV1 reports whether a controller that Hadoop uses is on cgroup v1.
func (h *Host) hasV1() bool { return cmp.Or(h.mountPoint("cpu"), h.mountPoint("memory")) != "" }

func (c *checker) hostCgroups() {
	for _, controller := range c.controllers() {
		key := map[string]string{"cpu": c.firstSet(cpuKey, handlerKey), "memory": memcgKey}[controller]
		v1, v2 := c.Host.mountPoint(controller), c.Host.mountPoint("")
		onlyV2 := v2 != "" && !c.Host.hasV1()
		switch {
		case onlyV2 && !c.hadoopAtLeast(3, 5):
			c.add("cgroup-v2", Error, key, "this host has only cgroup v2, which Hadoop's handlers know from 3.5, "+
				"so the NodeManager does not start", byHand("turn this off; yarnshim's plugin does not need it"))
		case onlyV2 && !c.boolean(v2Key, false):
			c.add("cgroup-v2", Error, key,
				"this host has only cgroup v2, but Hadoop looks for v1, so the NodeManager does not start",
				set(v2Key, true))
		case c.boolean(mountKey, false):
		case v1 == "" && !onlyV2:
			c.add("cgroup-hierarchy", Error, key,
				"the "+controller+" controller is not mounted, so the NodeManager does not start",
				byHand("mount it under /sys/fs/cgroup"))
		default:
			c.writableHierarchy(filepath.Join(cmp.Or(v1, v2), cmp.Or(c.value(hierarchyKey), "hadoop-yarn")))
		}
	}
}

// writableHierarchy looks at the folder above, if the NodeManager will have to make its own.
func (c *checker) writableHierarchy(dir string) {
	user, err := accounts().User(c.Host.User)
	if err != nil {
		c.add("cgroup-hierarchy", Warning, hierarchyKey,
			fmt.Sprintf("%q is not checked, since the NodeManager's user %q is unknown", dir, c.Host.User),
			byHand("name it with --user"))
		return
	}
	info, err := os.Stat(dir)
	if errors.Is(err, fs.ErrNotExist) {
		info, err = os.Stat(filepath.Dir(dir))
	}
	if err != nil || !mayWrite(user, info) {
		c.add("cgroup-hierarchy", Error, hierarchyKey,
			fmt.Sprintf("%q cannot write to %q, so the NodeManager does not start", user.Name, dir),
			byHand(fmt.Sprintf("at every boot, run: mkdir -p %s && chown -R %s %[1]s", install.ShellQuote(dir),
				install.ShellQuote(user.Name))))
	}
}

func mayWrite(user account.Account, info fs.FileInfo) bool {
	owner, bit := info.Sys().(*syscall.Stat_t), fs.FileMode(0o002)
	if int(owner.Uid) == user.UID {
		bit = 0o200
	} else if slices.Contains(user.Groups, int(owner.Gid)) {
		bit = 0o020
	}
	return user.UID == 0 || info.Mode()&bit != 0
}
