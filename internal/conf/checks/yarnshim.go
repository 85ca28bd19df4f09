package checks

import (
	"fmt"
	"slices"
	"strings"

	"yarnshim/internal/conf/cfgedit"
	"yarnshim/internal/executor/guard"
)

func (c *checker) yarnshim() {
	c.run(c.killStatus, c.processTree)
	if c.usesYarnshim {
		c.run(c.plugin, c.sizeSource, c.doubleEnforcement, c.delegate, c.unguardedRuntimes)
	} else if c.usesLinuxExecutor() && c.Host == nil && c.hasYarnshimSection() {
		c.run(c.sizeSource) // the binary may be ours, in Hadoop's place
	}
}

func (c *checker) hasYarnshimSection() bool {
	return c.Cfg != nil && slices.ContainsFunc(c.Cfg.values.Keys(), func(key cfgedit.Key) bool {
		return key.Section == cfgedit.YarnshimSection
	})
}

func (c *checker) killStatus() {
	if status := c.value(statusKey); c.isSet(statusKey) && status != "104" && status != "-104" {
		c.add("kill-status", Error, statusKey,
			fmt.Sprintf("%.60q is unknown, so the plugin silently reports -104", status),
			set(statusKey, -104).saying("write -104 or 104"))
	} else if c.isSet(statusKey) && c.value(ClassKey) != PluginClass {
		c.add("kill-status", Warning, statusKey, "this has no effect without yarnshim's plugin",
			remove(statusKey).saying("remove it"), byHand(enableFix))
	}
}

func (c *checker) processTree() {
	if c.value(treeKey) != pluginTree {
		return
	}
	if c.value(ClassKey) != PluginClass {
		c.add("process-tree", Error, treeKey,
			pluginTree+" has no effect unless the plugin is the executor, "+
				"and without the plugin's jar the NodeManager does not start",
			remove(treeKey), set(ClassKey, PluginClass))
		return
	}
	if c.mode() == guard.Observe && c.checkKills(pmemKey) {
		c.add("process-tree", Warning, treeKey,
			"Hadoop's physical check uses yarnshim's figures in place of its own, "+
				"so it kills what yarnshim only observes",
			remove(treeKey).saying("remove "+treeKey+", as in the profile observe"))
	}
	if c.boolean(vmemKey, true) && !c.monitorOnlyMeasures() {
		c.add("process-tree", Warning, vmemKey,
			"the virtual check has no effect, because "+pluginTree+" reports no virtual memory", set(vmemKey, false))
	}
}

func (c *checker) plugin() {
	switch {
	case c.value(ClassKey) != PluginClass:
	case !c.hadoopAtLeast(2, 10):
		c.add("plugin", Error, ClassKey, "the plugin needs Hadoop 2.10 or later",
			byHand("upgrade Hadoop, or use the profile hadoop-smaps"))
	case !c.isSet(PathKey):
		c.add("plugin", Warning, PathKey,
			"the NodeManager calls the binary in Hadoop's own folder, which limits no memory unless it is yarnshim's",
			byHand("set it to yarnshim's container-executor"))
	}
}

// severityOfEnforce is for what is wrong only if yarnshim enforces.
func (c *checker) severityOfEnforce() string {
	return errorIf(c.mode() == guard.Enforce)
}

func (c *checker) sizeSource() {
	fromCgroup := c.boolean(memcgKey, false) && c.boolean(enforcedKey, true) && c.hadoopAtLeast(2, 9)
	if c.value(ClassKey) != PluginClass && !fromCgroup {
		c.add("no-size", c.severityOfEnforce(), ClassKey,
			"neither the plugin nor a memory cgroup gives yarnshim a container's size, "+
				"so under mode = enforce no container starts",
			set(ClassKey, PluginClass))
	}
}

func (c *checker) doubleEnforcement() {
	if c.mode() == guard.Observe {
		return
	}
	beside := "beside mode = enforce"
	if c.mode() == "" {
		beside = "beside yarnshim, which is right only for mode = observe"
	}
	harm := ", and kills healthy jobs"
	if c.usesPluginTree() {
		harm = ", and kills without regard to limit.margin and observe.users"
	}
	for _, key := range []string{pmemKey, vmemKey} {
		if check := "Hadoop's own " + strings.TrimPrefix(key, nm) + " is on " + beside; c.checkKills(key) {
			c.add("double-enforcement", c.severityOfEnforce(), key, check+harm, set(key, false))
		} else if c.checkIsOn(key) && c.monitorOnlyMeasures() && c.mode() != "" {
			c.add("double-enforcement", Warning, key, check+harm+" before Hadoop 3.2", set(key, false))
		}
	}
	if c.elasticIsOn() {
		c.add("double-enforcement", c.severityOfEnforce(), elasticKey, "elastic memory control is on "+beside,
			set(elasticKey, false))
	}
}

// KeyNeedingDelegate returns the first property that makes calls which only Hadoop's own binary serves, or "".
func KeyNeedingDelegate(s Subject) string { return newChecker(s).keyNeedingDelegate() }

func (c *checker) keyNeedingDelegate() string {
	const pluginsKey, networkKey = nm + "resource-plugins", nm + "resource.network.enabled"
	switch {
	case c.allowsRuntime("docker") || c.allowsRuntime("runc"):
		return runtimesKey
	case c.value(pluginsKey) != "":
		return pluginsKey
	case c.boolean(networkKey, false):
		return networkKey
	}
	return ""
}

// allowsRuntime is false if the cfg turns the runtime off, as Ambari's does: its containers fail under any executor.
func (c *checker) allowsRuntime(name string) bool {
	module := cfgedit.Key{Section: name, Name: "module.enabled"}
	isOff := c.Cfg != nil && strings.EqualFold(c.Cfg.values[module], "false")
	return strings.Contains(strings.ToLower(c.value(runtimesKey)), name) && !isOff
}

func (c *checker) delegate() {
	if key := c.keyNeedingDelegate(); key != "" && c.settings() != nil && c.settings().Delegate == "" {
		c.add("no-delegate", Error, key,
			"yarnshim hands these calls to Hadoop's own binary, but has none, so they fail",
			byHand(`set delegate in the cfg's [yarnshim] to that binary, as "conf enable --delegate" does`))
	}
}

func (c *checker) unguardedRuntimes() {
	const noOtherLimit = ", and Hadoop sets no limit on their memory either"
	if c.usesCgroupLimit() || c.checkKills(pmemKey) {
		return
	}
	cgroupLimit := set(memcgKey, true)
	if !c.boolean(enforcedKey, true) {
		cgroupLimit = cgroupLimit.and(set(enforcedKey, true))
	}
	if c.allowsRuntime("runc") {
		c.add("unguarded-runtime", Warning, runtimesKey, "yarnshim does not guard runc containers"+noOtherLimit,
			cgroupLimit)
	}
	switch s := c.settings(); {
	case !c.allowsRuntime("docker"):
	case s == nil:
		c.add("unguarded-runtime", Warning, runtimesKey,
			"unless docker.mode is enforce, Docker containers are only observed"+noOtherLimit,
			byHand("check with --cfg"))
	case s.Unprivileged || c.value(ClassKey) != PluginClass:
		c.add("unguarded-runtime", Warning, runtimesKey,
			"yarnshim guards Docker containers only with its plugin and privilege = setuid"+noOtherLimit, cgroupLimit)
	case s.DockerMode == guard.Observe:
		c.add("unguarded-runtime", Warning, runtimesKey, "Docker containers are only observed"+noOtherLimit,
			setInCfg(ourKey("docker.mode"), guard.Enforce).saying("set docker.mode = enforce in the cfg's [yarnshim]"))
	}
}
