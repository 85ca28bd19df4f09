package checks

import (
	"fmt"
	"slices"
	"strings"

	"yarnshim/yarnconf"
)

const (
	maxMemoryKey = scheduler + "maximum-allocation-mb"
	masterPrefix = "yarn.app.mapreduce.am."
	whitelistKey = nm + "env-whitelist"
	mapredHome   = "HADOOP_MAPRED_HOME"

	defaultMaster = 1536 // MB; Spark's driver takes 1408, and Tez's master 1024
)

// asJob makes a rule see what a MapReduce client does: mapred-site.xml too, beneath yarn-site.xml.
func (c *checker) asJob(rule func()) func() {
	return func() {
		ofDaemon := c.expander
		if c.Folder != nil {
			c.expander = &yarnconf.Expander{File: c.Site.Over(c.Folder.Core, c.Folder.MapReduce), Env: c.Env}
		}
		rule()
		c.expander = ofDaemon
	}
}

func (c *checker) runsMapReduce() bool { return c.value("mapreduce.framework.name") == "yarn" }

// mapReduceSeverity returns the severity of what stops MapReduce, and a clause for where its settings are not known.
func (c *checker) mapReduceSeverity() (severity, clause string) {
	switch {
	case c.Folder == nil:
		return Warning, ", unless mapred-site.xml says otherwise"
	case c.runsMapReduce():
		return Error, ""
	}
	return Warning, ""
}

func (c *checker) masterFits() {
	const sizeKey, newerKey = masterPrefix + "resource.mb", masterPrefix + "resource.memory-mb"
	if c.isSet(masterPrefix + "resource.memory") { // which has a unit
		return
	}
	most, master := c.integer(maxMemoryKey, 8192), c.integer(newerKey, c.integer(sizeKey, defaultMaster))
	if master <= most || most <= 0 || !c.isSet(maxMemoryKey) && c.Folder == nil {
		return
	}
	key := sizeKey
	if c.isSet(newerKey) {
		key = newerKey
	}
	smaller := set(key, most)
	fixes := []fix{smaller.saying(smaller.text + " for MapReduce, with a heap that fits in it")}
	if node := c.integer(memoryKey, -1); node == -1 || node >= master {
		fixes = slices.Insert(fixes, 0, set(maxMemoryKey, master))
	}
	severity, clause := c.mapReduceSeverity()
	c.add("allocation-below-master", severity, c.firstSet(maxMemoryKey, key), fmt.Sprintf(
		"no container may have over %d MB, but MapReduce's master asks for %d, so its jobs are refused%s",
		most, master, clause), fixes...)
}

// containersFit compares MapReduce's master with the node, and its tasks with the maximum.
func (c *checker) containersFit() {
	if !c.runsMapReduce() {
		return
	}
	most, node := c.integer(maxMemoryKey, 8192), c.integer(memoryKey, -1)
	master := c.integer(masterPrefix+"resource.memory-mb", c.integer(masterPrefix+"resource.mb", defaultMaster))
	if node > 0 && node < master && master <= most && !c.isSet(masterPrefix+"resource.memory") {
		c.add("allocation-below-master", Warning, memoryKey, fmt.Sprintf(
			"MapReduce's master asks for %d MB, so its jobs never start unless another node is larger", master),
			byHand("raise this, or lower "+masterPrefix+"resource.mb and the master's heap"))
	}
	for _, key := range []string{"mapreduce.map.memory.mb", "mapreduce.reduce.memory.mb"} {
		if task := c.integer(key, -1); task > most && most > 0 {
			c.add("allocation-below-master", Warning, key,
				fmt.Sprintf("no container may have over %d MB, so jobs with tasks of %d are killed", most, task),
				byHand("lower this and the task's heap, or raise "+maxMemoryKey))
		}
	}
}

func (c *checker) shuffle() {
	if c.runsMapReduce() && c.configuresWorker() && !c.boolean(auxKey+".manifest.enabled", false) &&
		!strings.Contains(withoutPunctuation(c.value(auxKey)), "mapreduceshuffle") {
		c.add("no-shuffle", Warning, auxKey, "the node has no shuffle service, so MapReduce's tasks fail on it",
			byHand("list mapreduce_shuffle in it"))
	}
}

// whitelist is for Hadoop 3, whose containers get no variable of the NodeManager's that is not listed.
func (c *checker) whitelist() {
	const byDefault = "JAVA_HOME,HADOOP_COMMON_HOME,HADOOP_HDFS_HOME,HADOOP_CONF_DIR,CLASSPATH_PREPEND_DISTCACHE," +
		"HADOOP_YARN_HOME,HADOOP_HOME,PATH,LANG,TZ"
	listed := byDefault
	if c.isSet(whitelistKey) {
		listed = c.value(whitelistKey)
	}
	if !c.hadoopAtLeast(3, 0) || !c.configuresWorker() ||
		!c.runsMapReduce() && (c.Folder != nil || !c.isSet(whitelistKey)) {
		return
	}
	names := strings.Split(listed, ",") // the NodeManager trims none
	missing := slices.DeleteFunc(c.variablesOfMapReduce(), func(name string) bool {
		return slices.Contains(names, name) || c.jobsSet(name)
	})
	if len(missing) == 0 {
		return
	}
	severity, clause := c.mapReduceSeverity()
	if c.isSet("yarn.application.classpath") { // whose folders may have MapReduce's jars too
		severity, clause = Warning, ", unless another setting supplies the jars"
	}
	whole := strings.Join(slices.Concat(names, missing), ",")
	fix := set(whitelistKey, whole)
	if c.isSet(whitelistKey) {
		fix = fix.saying("add " + strings.Join(missing, ",") + " to it, with no space after a comma")
	}
	c.add("env-whitelist", severity, whitelistKey,
		"containers do not get "+strings.Join(missing, " or ")+", so MapReduce's jobs fail to start"+clause, fix)
}

// variablesOfMapReduce lists those that a container needs to find Java and the jars.
func (c *checker) variablesOfMapReduce() []string {
	const ownKey, yarnKey = "mapreduce.application.classpath", "yarn.application.classpath"
	needed := []string{"JAVA_HOME"}
	if !c.isSet(ownKey) && !c.isSet(yarnKey) {
		needed = append(needed, "HADOOP_COMMON_HOME", "HADOOP_YARN_HOME")
	}
	own := c.written(ownKey)
	entries := strings.FieldsFunc(own+","+c.written(yarnKey), func(r rune) bool { return r == ',' || r == ':' })
	namesJars := func(entry string) bool {
		return !strings.Contains(entry, mapredHome) &&
			(strings.Contains(entry, "mapred") || strings.Contains(entry, "mr-"))
	}
	if (own == "" || strings.Contains(own, mapredHome)) && !c.isSet("mapreduce.application.framework.path") &&
		!slices.ContainsFunc(entries, namesJars) {
		needed = append(needed, mapredHome)
	}
	return needed
}

// jobsSet reports whether the master and its tasks get a variable from other settings.
func (c *checker) jobsSet(variable string) bool {
	inAny := func(keys ...string) bool {
		return slices.ContainsFunc(keys, func(key string) bool {
			return strings.Contains(c.written(key), variable+"=") || c.isSet(key+"."+variable)
		})
	}
	return inAny(nm+"admin-env") || inAny(masterPrefix+"env", masterPrefix+"admin.user.env") &&
		inAny("mapreduce.map.env", "mapred.child.env", "mapreduce.admin.user.env")
}
