package checks

import (
	"slices"
	"strings"

	"yarnshim/internal/executor/guard"
)

const (
	pmemKey     = nm + "pmem-check-enabled"
	vmemKey     = nm + "vmem-check-enabled"
	ratioKey    = nm + "vmem-pmem-ratio"
	enforcedKey = nm + "resource.memory.enforced"
	memcgKey    = nm + "resource.memory.enabled"
	elasticKey  = nm + "elastic-memory-control.enabled"
	monitorKey  = nm + "container-monitor.enabled"
	intervalKey = nm + "container-monitor.interval-ms"
	treeKey     = nm + "container-monitor.process-tree.class"
	smapsKey    = nm + "container-monitor.procfs-tree.smaps-based-rss.enabled"
	oldSmapsKey = nm + ".container-monitor.procfs-tree.smaps-based-rss.enabled"
	procfsTree  = "org.apache.hadoop.yarn.util.ProcfsBasedProcessTree"
	pluginTree  = "yarnshim.ProcessTree"
	enableFix   = `run "yarnshim conf enable"`
	noLimitRule = "nothing-limits-memory"
)

func (c *checker) elasticIsOn() bool { return c.hadoopAtLeast(3, 2) && c.boolean(elasticKey, false) }

// monitorOnlyMeasures reports that the monitor measures, but leaves killing to a cgroup limit.
func (c *checker) monitorOnlyMeasures() bool {
	return c.hadoopAtLeast(3, 2) && c.boolean(enforcedKey, true) && !c.elasticIsOn()
}

// keyStoppingMonitor returns the key that stops the monitor, or "".
func (c *checker) keyStoppingMonitor() string {
	const generalKey = nm + "resource-monitor.interval-ms"
	switch {
	case c.hadoopAtLeast(2, 9) && !c.boolean(monitorKey, true):
		return monitorKey
	case c.integer(intervalKey, c.integer(generalKey, 3000)) <= 0:
		return c.firstSet(intervalKey, generalKey)
	}
	return ""
}

// usesPluginTree reports that the monitor is given held memory as the physical figure, and 0 as the virtual.
func (c *checker) usesPluginTree() bool {
	return c.value(treeKey) == pluginTree && c.value(ClassKey) == PluginClass
}

// checkIsOn reports whether one of the monitor's two checks is on, and has a figure to compare.
func (c *checker) checkIsOn(check string) bool {
	return c.boolean(check, true) && (check == pmemKey || !c.usesPluginTree())
}

// checkKills reports whether one of those checks can kill.
func (c *checker) checkKills(check string) bool {
	return c.checkIsOn(check) && !c.monitorOnlyMeasures() && c.keyStoppingMonitor() == ""
}

// usesCgroupLimit reports whether Hadoop puts a memory cgroup's limit on containers.
func (c *checker) usesCgroupLimit() bool {
	return c.hadoopAtLeast(2, 9) && c.usesLinuxExecutor() && c.boolean(memcgKey, false) &&
		(!c.hadoopAtLeast(3, 2) || c.boolean(enforcedKey, true) || c.elasticIsOn())
}

// memoryIsLimited asks whether anything limits memory.
func (c *checker) memoryIsLimited() {
	mode, pmem := c.mode(), c.boolean(pmemKey, true)
	if mode == guard.Enforce || c.usesCgroupLimit() || c.checkKills(pmemKey) || c.usesYarnshim && mode == "" && !pmem {
		return
	}
	subject, enforce := "nothing limits memory", byHand(enableFix)
	if mode == guard.Observe {
		subject, enforce = "yarnshim only observes, and nothing limits memory", setInCfg(ourKey("mode"), guard.Enforce)
	} else if c.usesYarnshim {
		subject, enforce = "unless yarnshim's mode is enforce, nothing limits memory", byHand("check with --cfg")
	}
	switch off := c.keyStoppingMonitor(); {
	case !pmem && c.checkKills(vmemKey):
	case !pmem:
		severity := errorIf(c.usesYarnshim)
		c.add(noLimitRule, severity, pmemKey,
			subject+": Hadoop's physical check is off, and no cgroup limit is set", enforce)
	case off != "":
		c.add("monitor-off", Warning, off, subject+": the physical check is on, but the monitor that makes it is off",
			remove(off).saying("remove this property"), enforce)
	default:
		activate := set(enforcedKey, false)
		if c.checkIsOn(vmemKey) {
			activate = activate.and(set(vmemKey, false)).saying(
				activate.text + " together with " + vmemKey + ", since that would activate the virtual check too")
		}
		c.addRemark(noLimitRule, enforcedKey,
			subject+": from Hadoop 3.2 the monitor leaves killing to a cgroup limit, and none is set",
			enforce, activate)
	}
}

// hadoopEnforcement looks at Hadoop's own enforcement, where yarnshim does not replace it.
func (c *checker) hadoopEnforcement() {
	if c.mode() != guard.Enforce {
		c.run(c.virtualCheck, c.rssPolling)
	}
	c.run(c.elasticControl, c.calculatorClass)
}

func (c *checker) virtualCheck() {
	if !c.checkIsOn(vmemKey) || c.keyStoppingMonitor() != "" || c.float(ratioKey, 2.1) > 2.1001 {
		return
	}
	message := "the virtual check kills healthy JVM and GPU jobs at this ratio, for address space that they never use"
	if c.monitorOnlyMeasures() {
		message = "the virtual check is inactive while " + enforcedKey +
			" is true; if that changes, it kills healthy JVM and GPU jobs"
	}
	c.addRemark("vmem-check", vmemKey, message, set(vmemKey, false))
}

// smapsKeys returns the spelling that this Hadoop reads, and the other.
func (c *checker) smapsKeys() (read, unread string) {
	if c.hadoopAtLeast(2, 7) {
		return smapsKey, oldSmapsKey
	}
	return oldSmapsKey, smapsKey
}

func (c *checker) wantsSmaps() bool {
	read, _ := c.smapsKeys()
	return c.boolean(read, false)
}

func (c *checker) measuresSmaps() bool {
	return c.wantsSmaps() && strings.HasSuffix(c.value(treeKey), ".ProcfsBasedProcessTree")
}

func (c *checker) rssPolling() {
	if tree := c.value(treeKey); c.checkKills(pmemKey) && !c.wantsSmaps() && (tree == "" || tree == procfsTree) {
		c.addRemark("rss-polling", pmemKey,
			"the physical check adds up RSS, so it kills healthy jobs that fork or map files",
			c.waysToMeasureBetter()...)
	}
}

// waysToMeasureBetter leaves out Hadoop's smaps polling where that cannot read other users' processes.
func (c *checker) waysToMeasureBetter() []fix {
	if c.usesLinuxExecutor() {
		return []fix{byHand(enableFix)}
	}
	return []fix{byHand(enableFix), byHand("use the profile hadoop-smaps")}
}

func (c *checker) smaps() {
	read, unread := c.smapsKeys()
	if c.boolean(unread, false) && !c.isSet(read) {
		c.add("smaps-spelling", Error, unread,
			"Hadoop "+c.Hadoop.String()+" does not read this spelling, so it has no effect", set(read, true))
	}
	if c.wantsSmaps() && c.value(treeKey) == "" {
		fixes := []fix{set(treeKey, procfsTree), remove(read).saying("remove it")}
		message := "this has no effect unless the process tree's class is named too"
		if c.usesLinuxExecutor() && !c.unprivileged() {
			message += ", and under a setuid executor every container would then measure zero"
			fixes = []fix{remove(read).saying("remove it; yarnshim measures smaps for any user")}
		}
		c.add("smaps-without-class", Warning, read, message, fixes...)
	}
	if c.wantsSmaps() && !c.checkKills(pmemKey) {
		c.add("smaps-idle", Warning, read,
			"this has no effect on kills, because the monitor's physical check is not active",
			slices.Concat([]fix{remove(read).saying("remove it")}, c.waysToMeasureBetter()[1:])...)
	}
	c.run(c.smapsUnderSetuid)
}

func (c *checker) smapsUnderSetuid() {
	if !c.measuresSmaps() || !c.usesLinuxExecutor() || !c.checkKills(pmemKey) || c.usesCgroupLimit() ||
		c.mode() == guard.Enforce || c.unprivileged() {
		return
	}
	read, _ := c.smapsKeys()
	severity := errorIf(!c.usesYarnshim || c.mode() != "")
	c.add("smaps-measures-zero", severity, read,
		"nothing limits memory: the NodeManager cannot read the smaps of other users' processes, "+
			"so every container measures zero",
		byHand("let yarnshim enforce"), set(read, false))
}

func (c *checker) elasticControl() {
	switch {
	case !c.elasticIsOn():
	case !c.usesLinuxExecutor() || !c.boolean(memcgKey, false):
		c.add("elastic-control", Error, elasticKey,
			"elastic control needs LinuxContainerExecutor and the memory cgroup, so the NodeManager does not start",
			set(elasticKey, false))
	case !c.boolean(pmemKey, true) && !c.boolean(vmemKey, true):
		c.add("elastic-control", Error, elasticKey,
			"elastic control needs the physical or the virtual check, so the NodeManager does not start",
			set(elasticKey, false))
	}
}

func (c *checker) calculatorClass() {
	for _, key := range []string{nm + "resource-calculator.class", nm + "container-monitor.resource-calculator.class"} {
		class := c.value(key)
		if strings.HasSuffix(class, ".CGroupsResourceCalculator") ||
			strings.HasSuffix(class, ".CombinedResourceCalculator") {
			c.add("calculator-class", Error, key,
				"this class is a process tree and not a calculator plugin, so the NodeManager does not start",
				remove(key).and(set(treeKey, class)).saying("move the value to "+treeKey))
		}
	}
}
