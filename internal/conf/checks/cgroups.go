package checks

import (
	"cmp"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"yarnshim/internal/conf/cfgedit"
	"yarnshim/yarnconf"
)

func (c *checker) usesCPUCgroup() bool {
	return strings.HasSuffix(c.value(handlerKey), ".CgroupsLCEResourcesHandler") ||
		c.hadoopAtLeast(2, 9) && c.boolean(cpuKey, false)
}

// controllers returns the cgroup controllers that the NodeManager itself will use.
func (c *checker) controllers() (names []string) {
	if c.usesLinuxExecutor() && c.usesCPUCgroup() {
		names = append(names, "cpu")
	}
	if c.usesLinuxExecutor() && c.hadoopAtLeast(2, 9) && c.boolean(memcgKey, false) {
		names = append(names, "memory")
	}
	return names
}

func (c *checker) cgroups() { c.run(c.unusedCgroups, c.cgroupMount, c.siteGroup) }

func (c *checker) unusedCgroups() {
	var asked []string
	if c.boolean(strictKey, false) {
		asked = append(asked, strictKey)
	}
	if c.integer(cpuLimitKey, 100) < 100 && !c.detectsHardware() { // with detection it still scales the vcores
		asked = append(asked, cpuLimitKey)
	}
	need, enable := "the CPU cgroup", set(cpuKey, true)
	if !c.hadoopAtLeast(2, 9) {
		enable = set(handlerKey, cgroupsHandler)
	}
	if !c.usesLinuxExecutor() {
		need, enable = "LinuxContainerExecutor", set(ClassKey, StockClass)
		asked = append(asked, slices.DeleteFunc([]string{memcgKey, cpuKey, mountKey}, func(key string) bool {
			return !c.boolean(key, false)
		})...)
		if strings.HasSuffix(c.value(handlerKey), ".CgroupsLCEResourcesHandler") {
			asked = append(asked, handlerKey)
		}
	} else if c.usesCPUCgroup() {
		return
	}
	for _, key := range asked {
		c.add("cgroups-unused", Warning, key, "this has no effect without "+need, enable,
			remove(key).saying("remove it"))
	}
}

func (c *checker) cgroupMount() {
	if c.controllers() == nil {
		return
	}
	if strings.Contains(c.value(hierarchyKey), ",") {
		c.add("cgroup-hierarchy", Error, hierarchyKey,
			"a comma separates the cgroups in a launch call, so no container starts",
			set(hierarchyKey, strings.ReplaceAll(c.value(hierarchyKey), ",", "")).saying("remove the comma"))
	}
	noMount := set(mountKey, false)
	if c.isSet(mountPathKey) { // or Hadoop would look for the controllers there
		noMount = noMount.and(remove(mountPathKey))
	}
	hostHasV1 := c.Host != nil && c.Host.hasV1()
	switch {
	case !c.boolean(mountKey, false):
	case c.hadoopAtLeast(3, 5) && c.boolean(v2Key, false) && !hostHasV1:
		c.add("cgroup-mount", Error, mountKey,
			"the NodeManager cannot mount cgroup v2, so on a host with v2 it does not start", noMount)
	case !c.isSet(mountPathKey):
		c.add("cgroup-mount", Error, mountKey, mountPathKey+" is not set, so the NodeManager does not start", noMount)
	case c.alreadyMounted():
	case c.settings() != nil && !c.settings().MountCgroups && (c.usesYarnshim || mountNeedsFeatureFlag(c.Hadoop)):
		c.add("cgroup-mount", Error, mountKey, "the executor refuses to mount cgroups, so the NodeManager does not "+
			"start unless they are already mounted under "+mountPathKey,
			noMount, setInCfg(cfgedit.Key{Name: "feature.mount-cgroup.enabled"}, true))
	}
}

// alreadyMounted reports whether each controller is where the NodeManager would mount it, which it then does not.
func (c *checker) alreadyMounted() bool {
	return c.Host != nil && !slices.ContainsFunc(c.controllers(), func(controller string) bool {
		return c.Host.mountPoint(controller) != filepath.Join(c.value(mountPathKey), controller)
	})
}

func mountNeedsFeatureFlag(v yarnconf.Version) bool {
	first, listed := map[string]int{"2.8": 5, "2.9": 2, "2.10": 0, "3.1": 1}[v.String()]
	return listed && v[2] >= first || !v.Before(yarnconf.Version{3, 2})
}

func (c *checker) sameHierarchy() {
	for name, key := range map[string]string{"root": mountPathKey, "yarn-hierarchy": hierarchyKey} {
		inCfg, inSite := c.Cfg.values[cfgedit.Key{Section: "cgroups", Name: name}], c.value(key)
		if name == "yarn-hierarchy" {
			inSite = cmp.Or(inSite, "/hadoop-yarn")
		}
		if inCfg != "" && inSite != "" && path.Clean("/"+inCfg) != path.Clean("/"+inSite) {
			c.add("cgroup-mismatch", Warning, key,
				fmt.Sprintf("this is %q, but the cfg's [cgroups] has %s=%s, so devices are not isolated",
					inSite, name, inCfg),
				set(key, inCfg), setInCfg(cfgedit.Key{Section: "cgroups", Name: name}, inSite))
		}
	}
}
