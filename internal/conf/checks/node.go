package checks

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"yarnshim/yarnconf"
)

const (
	nm        = "yarn.nodemanager."
	scheduler = "yarn.scheduler."

	memoryKey = nm + "resource.memory-mb"
	detectKey = nm + "resource.detect-hardware-capabilities"
)

func (c *checker) sizes() {
	c.run(
		func() { c.allocation("mb", memoryKey, 1024, 8192, 8192) },
		func() { c.allocation("vcores", nm+"resource.cpu-vcores", 1, 4, 8) },
		c.defaultMemory, c.vmemRatio, c.percentages,
	)
}

// configuresWorker tells a NodeManager's file from a client's, which may have its principal or its log folder in HDFS.
func (c *checker) configuresWorker() bool {
	return slices.ContainsFunc([]string{
		memoryKey, detectKey, auxKey, ClassKey, whitelistKey, nm + "local-dirs", nm + "log-dirs", nm + "keytab",
	}, c.isSet)
}

func (c *checker) detectsHardware() bool { return c.hadoopAtLeast(2, 8) && c.boolean(detectKey, false) }

// allocation compares the scheduler's bounds on one resource with each other and with the node.
func (c *checker) allocation(unit, nodeKey string, least, most, defaultNode int64) {
	minKey, maxKey := scheduler+"minimum-allocation-"+unit, scheduler+"maximum-allocation-"+unit
	usualLeast := least
	least, most = c.integer(minKey, least), c.integer(maxKey, most)
	switch class := c.value(schedulerKey); {
	case class == fifoScheduler && unit == "vcores": // it counts only memory
	case least == 0 && class == "" && c.hasFairSettings():
		c.add("allocation-range", Warning, minKey,
			"the default scheduler refuses a minimum of 0, so the ResourceManager starts only if it uses FairScheduler",
			set(schedulerKey, fairScheduler), set(minKey, min(usualLeast, most)))
	case least < 0 || least == 0 && (class == "" || class == capacityScheduler || class == fifoScheduler):
		c.add("allocation-range", Error, minKey, "the minimum is not positive, so the ResourceManager does not start",
			set(minKey, max(1, min(usualLeast, most))))
	case least > most:
		c.add("allocation-range", Error, c.firstSet(minKey, maxKey),
			fmt.Sprintf("the minimum, %d, is above the maximum, %d, so the ResourceManager does not start",
				least, most), set(maxKey, least), set(minKey, most))
	}
	switch node := c.integer(nodeKey, -1); {
	case node == -1: // this may be the file of a client or a ResourceManager
		if defaultNode < least && !c.detectsHardware() {
			c.add("node-too-small", Warning, minKey, fmt.Sprintf("a NodeManager with this file offers %d, "+
				"below this minimum, so the ResourceManager shuts it down", defaultNode),
				byHand("on workers, set "+nodeKey+" to what they can spare"))
		}
	case node < least:
		c.add("node-too-small", Error, nodeKey,
			fmt.Sprintf("the node offers %d, below the minimum allocation of %d, so the ResourceManager shuts it down",
				node, least), byHand("raise "+nodeKey), set(minKey, node))
	case most > node && c.isSet(maxKey):
		c.add("allocation-above-node", Warning, maxKey,
			fmt.Sprintf("a container may ask for %d, but this node offers %d, so it can only run on a larger node",
				most, node), set(maxKey, node).saying(fmt.Sprint("if no node is larger, set ", maxKey, " to ", node)))
	}
}

// hasFairSettings suggests that another file, or the distribution's default, chooses FairScheduler.
func (c *checker) hasFairSettings() bool {
	return slices.ContainsFunc(c.Site.Definitions(), func(d *yarnconf.Definition) bool {
		return strings.HasPrefix(d.Name, scheduler+"fair.") || strings.HasPrefix(d.Name, scheduler+"increment-")
	})
}

// firstSet picks the property to report: the first that the file has.
func (c *checker) firstSet(names ...string) string {
	for _, name := range names {
		if c.isSet(name) {
			return name
		}
	}
	return names[0]
}

func (c *checker) defaultMemory() {
	const reserveKey = nm + "resource.system-reserved-memory-mb"
	stated, detects := c.integer(memoryKey, -1) != -1, c.detectsHardware()
	if !stated && !detects {
		c.addRemark("default-node-memory", memoryKey,
			"a NodeManager with this file offers 8192 MB, whatever memory it has",
			byHand(`set it; "yarnshim conf render --memory SIZE --cores N" works it out`))
	}
	if c.integer(reserveKey, -1) != -1 && (stated || !detects) {
		c.add("default-node-memory", Warning, reserveKey,
			"the reserve has no effect unless Hadoop detects the node's memory",
			remove(reserveKey).saying("remove it"), set(detectKey, true).and(remove(memoryKey)))
	}
}

func (c *checker) vmemRatio() {
	if ratio := c.float(ratioKey, 2.1); !cmp.Less(float32(0.99), float32(ratio)) {
		c.add("vmem-ratio", Error, ratioKey, "the ratio is below 1, so the NodeManager does not start",
			set(ratioKey, 2.1))
	}
}

func (c *checker) percentages() {
	const softKey = nm + "resource.memory.cgroups.soft-limit-percentage"
	if cpu := c.integer(cpuLimitKey, 100); cpu <= 0 {
		c.add("percentage", Error, cpuLimitKey, "the percentage is not positive, so the NodeManager does not start",
			set(cpuLimitKey, 100).saying("write 1 to 100"))
	}
	if soft := c.float(softKey, 90); soft < 0 || soft > 100 {
		severity := errorIf(slices.Contains(c.controllers(), "memory"))
		c.add("percentage", severity, softKey,
			"the percentage is out of range, so the NodeManager does not start with the memory cgroup on",
			set(softKey, 90).saying("write 0 to 100"))
	}
}

func (c *checker) recoveryPort() {
	const addressKey = nm + "address"
	if !c.boolean(nm+"recovery.enabled", false) {
		return
	}
	address := c.value(addressKey)
	port := address[strings.LastIndexByte(address, ':')+1:]
	c.sawUnknown = HasReference(port) || hasMarkup(address) // the host may well be a reference
	if !strings.Contains(address, ":") || strings.Trim(port, "0") == "" {
		host := cmp.Or(hostOf(yarnconf.Trim(c.written(addressKey))), "${yarn.nodemanager.hostname}")
		c.add("recovery-port", Error, c.firstSet(addressKey, nm+"recovery.enabled"),
			"recovery is on but the NodeManager has no fixed port, so it does not start",
			set(addressKey, host+":45454"))
	}
}
