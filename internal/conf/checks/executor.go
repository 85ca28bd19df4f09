package checks

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"yarnshim/internal/executor/cfg"
	"yarnshim/internal/executor/guard"
	"yarnshim/yarnconf"
)

// The keys and classes that choose the executor.
const (
	ClassKey     = nm + "container-executor.class"
	PathKey      = lce + "path"
	LocalUserKey = lce + "nonsecure-mode.local-user"
	PluginClass  = "yarnshim.Executor"
	StockClass   = "org.apache.hadoop.yarn.server.nodemanager.LinuxContainerExecutor"
)

const (
	lce          = nm + "linux-container-executor."
	handlerKey   = lce + "resources-handler.class"
	hierarchyKey = lce + "cgroups.hierarchy"
	mountKey     = lce + "cgroups.mount"
	mountPathKey = lce + "cgroups.mount-path"
	v2Key        = lce + "cgroups.v2.enabled"
	strictKey    = lce + "cgroups.strict-resource-usage"
	cpuKey       = nm + "resource.cpu.enabled"
	cpuLimitKey  = nm + "resource.percentage-physical-cpu-limit"
	runtimesKey  = nm + "runtime.linux.allowed-runtimes"
	statusKey    = nm + "yarnshim.memory-kill-status"
)

// IsDefaultClass reports whether an executor class runs jobs itself, with no binary.
func IsDefaultClass(class string) bool {
	return class == "" || strings.HasSuffix(class, ".DefaultContainerExecutor")
}

// usesLinuxExecutor takes an unknown class for a subclass of LinuxContainerExecutor.
func (c *checker) usesLinuxExecutor() bool { return !IsDefaultClass(c.value(ClassKey)) }

// CallsYarnshim reports whether a file names the plugin, or an executor beneath a folder named yarnshim.
func CallsYarnshim(site *yarnconf.File) bool { return newChecker(Subject{Site: site}).usesYarnshim }

// KeysNamingYarnshim lists the properties that must change before yarnshim can be removed.
func KeysNamingYarnshim(site *yarnconf.File) (keys []string) {
	c := newChecker(Subject{Site: site})
	if c.usesYarnshim {
		keys = []string{ClassKey, PathKey}
	}
	if c.value(treeKey) == pluginTree {
		keys = append(keys, treeKey)
	}
	return keys
}

// callsYarnshim does not go by the cfg, whose section may outlast a return to Hadoop's binary.
func (c *checker) callsYarnshim() bool {
	path := c.value(PathKey)
	return c.value(ClassKey) == PluginClass ||
		c.usesLinuxExecutor() && (strings.Contains(path, "/yarnshim/") || c.Host != nil && IsYarnshim(path))
}

// mode is empty unless yarnshim is called and its settings are known.
func (c *checker) mode() guard.Mode {
	if !c.usesYarnshim || c.settings() == nil {
		return ""
	}
	return c.settings().Mode
}

func (c *checker) unprivileged() bool { return c.mode() != "" && c.settings().Unprivileged }

// siteGroup is a warning because Hadoop's Java never reads the key. Its manual and other tools expect it.
func (c *checker) siteGroup() {
	if c.usesLinuxExecutor() && !c.isSet(cfg.GroupKey) && !c.unprivileged() {
		fix := byHand("set " + cfg.GroupKey + " to the NodeManager's group")
		if c.settings() != nil && c.settings().Group != "" {
			fix = set(cfg.GroupKey, c.settings().Group)
		}
		c.addRemark("executor-group", cfg.GroupKey, "yarn-site.xml does not name the group", fix)
	}
}

func (c *checker) siteMatchesCfg() {
	if c.settings() != nil && c.usesLinuxExecutor() {
		c.run(c.sameGroup, c.sameHierarchy, c.bannedLocalUser)
	}
}

// Group applies only the rules that compare the two files' groups.
func Group(s Subject) []Finding {
	c := newChecker(s)
	c.run(c.siteGroup, c.sameGroup)
	return c.findings
}

func (c *checker) sameGroup() {
	named, group := c.value(cfg.GroupKey), c.settings().Group
	if named != "" && group != "" && named != group && !c.unprivileged() {
		c.add("executor-group", Error, cfg.GroupKey,
			fmt.Sprintf("yarn-site.xml names the group %q, and the cfg %q", named, group), set(cfg.GroupKey, group))
	}
}

// localUser returns the account that every job runs as without Kerberos, or "" if jobs keep their submitters.
func (c *checker) localUser() string {
	if c.Site == nil || c.usesKerberos() || !c.boolean(lce+"nonsecure-mode.limit-users", true) ||
		!c.usesLinuxExecutor() || c.unprivileged() {
		return ""
	}
	return cmp.Or(c.value(LocalUserKey), "nobody")
}

func (c *checker) bannedLocalUser() {
	if user := c.localUser(); user == "root" || user != "" && slices.Contains(c.settings().BannedUsers, user) {
		c.add("local-user", Error, LocalUserKey,
			fmt.Sprintf("without Kerberos every job runs as %q, who is banned, so no container starts", user),
			byHand("name another user, or change banned.users in the cfg"))
	}
}
