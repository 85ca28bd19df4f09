package cluster

import (
	"context"
	"errors"
	"maps"
	"os"
	"strings"

	"yarnshim/internal/executor/cfg"
	"yarnshim/internal/testutil/testenv"
	"yarnshim/yarnconf"
)

const nm = "yarn.nodemanager."

type properties = map[string]string

// profileProperties are those of "yarnshim conf render --profile yarnshim", fitted to this cluster.
func (c *Cluster) profileProperties() (properties, error) {
	if c.options.Profile == RSSPolling {
		// From 3.2 the monitor kills nothing while "enforced" has its default, true.
		return properties{nm + "resource.memory.enforced": "false", nm + "vmem-check-enabled": "false"}, nil
	}
	profile, _, err := yarnconf.Profile("yarnshim", c.options.Version)
	if err != nil {
		return nil, err
	}
	p := properties{}
	for name, property := range profile {
		p[name] = property.Value
	}
	p[nm+"linux-container-executor.path"] = c.Executor()
	if c.options.Profile == BinaryAlone {
		p[nm+"container-executor.class"] = "org.apache.hadoop.yarn.server.nodemanager.LinuxContainerExecutor"
		delete(p, nm+"container-monitor.process-tree.class")
	}
	if c.options.Profile == BinaryAlone || c.options.CPUCgroups {
		p[nm+"resource."+c.handlerController()+".enabled"] = "true"
		p[nm+"linux-container-executor.cgroups.hierarchy"] = c.hierarchy()
	}
	p[cfg.GroupKey], err = c.daemonGroupName()
	return p, err
}

// nodeProperties describe a node that accepts any job, answers quickly and survives a restart.
func (c *Cluster) nodeProperties() properties {
	return properties{
		nm + "local-dirs":                    c.folder.path(localDir),
		nm + "log-dirs":                      c.folder.path(logDir),
		nm + "recovery.dir":                  c.folder.path(recoveryDir),
		nm + "recovery.enabled":              "true",
		nm + "resource.memory-mb":            "65536",
		nm + "resource.cpu-vcores":           "64",
		nm + "container-localizer.java.opts": strings.Join(c.javaOptions(), " "),
		nm + "disk-health-checker.max-disk-utilization-per-disk-percentage": "100",

		"hadoop.tmp.dir":                                          c.folder.path("node/tmp"),
		"ipc.client.connect.retry.interval":                       "100",
		"yarn.client.nodemanager-connect.retry-interval-ms":       "100",
		"yarn.resourcemanager.connect.retry-interval.ms":          "100",
		"yarn.resourcemanager.nodemanagers.heartbeat-interval-ms": "100",
		"yarn.scheduler.minimum-allocation-mb":                    "64",
	}
}

func schedulerProperties() properties {
	const prefix = "yarn.scheduler.capacity."
	return properties{
		prefix + "root.queues":                 "default",
		prefix + "root.default.capacity":       "100",
		prefix + "maximum-am-resource-percent": "1",
		prefix + "node-locality-delay":         "-1",

		prefix + "per-node-heartbeat.maximum-offswitch-assignments": "64",
	}
}

func shuffleProperties() properties {
	return properties{
		nm + "aux-services":                         "mapreduce_shuffle",
		nm + "aux-services.mapreduce_shuffle.class": "org.apache.hadoop.mapred.ShuffleHandler",
	}
}

func (c *Cluster) mapReduceProperties() properties {
	options := strings.Join(c.javaOptions(), " ")
	p := properties{
		"mapreduce.framework.name":                              "yarn",
		"mapreduce.application.classpath":                       strings.ReplaceAll(c.classPath(), ":", ","),
		"mapreduce.task.io.sort.mb":                             "16",
		"yarn.app.mapreduce.am.staging-dir":                     c.folder.path(scratchDir, "staging"),
		"yarn.app.mapreduce.am.scheduler.heartbeat.interval-ms": "100",
		"mapreduce.client.completion.pollinterval":              "100",
	}
	keys := []string{"mapreduce.map.java.opts", "mapreduce.reduce.java.opts", "yarn.app.mapreduce.am.command-opts"}
	if c.options.StockMapReduceJVMs { // the administrator's keys leave a job's own to the job
		options = c.jobJavaOptions()
		keys = []string{"mapreduce.admin.map.child.java.opts", "mapreduce.admin.reduce.child.java.opts",
			"yarn.app.mapreduce.am.admin-command-opts"}
	}
	for _, key := range keys {
		p[key] = options
	}
	return p
}

const log4jProperties = `log4j.rootLogger=INFO,stderr
log4j.appender.stderr=org.apache.log4j.ConsoleAppender
log4j.appender.stderr.target=System.err
log4j.appender.stderr.layout=org.apache.log4j.PatternLayout
log4j.appender.stderr.layout.ConversionPattern=%d{ABSOLUTE} %p %c{1}: %m%n
`

func (c *Cluster) configure(context.Context) error {
	profile, err := c.profileProperties()
	if err != nil {
		return err
	}
	site := c.nodeProperties()
	maps.Copy(site, profile)
	if c.options.MapReduce {
		maps.Copy(site, shuffleProperties())
	}
	if c.options.Tez || c.options.Flink { // their containers find Hadoop by this
		site["yarn.application.classpath"] = strings.ReplaceAll(c.classPath(), ":", ",")
	}
	maps.Copy(site, c.options.Properties)
	host, err := os.Hostname()
	for name, content := range map[string]string{
		"yarn-site.xml":          toXML(site),
		"capacity-scheduler.xml": toXML(schedulerProperties()),
		"mapred-site.xml":        toXML(c.mapReduceProperties()),
		"log4j.properties":       log4jProperties,
		"hosts":                  "127.0.0.1 localhost " + host + "\n",
	} {
		err = errors.Join(err, replaceFile(c.folder.path(confDir, name), content))
	}
	return err
}

func toXML(p properties) string {
	all := yarnconf.Properties{}
	for name, value := range p {
		all[name] = yarnconf.Property{Value: value}
	}
	text, err := all.Document()
	if err != nil {
		panic(err) // a test has named a property that XML cannot hold
	}
	return text
}

// Classes returns a JDK's java and the class path of a release's jars, for reading files as Hadoop
// does. It starts nothing, and waits for the lock only if it must fetch them.
func Classes(ctx context.Context, version string) (java, classPath string, err error) {
	root, _ := testenv.CacheRoot() // fetchHadoop reports it
	if complete := firstMatch(root + "/hadoop-" + version + "-*/complete"); complete != "" {
		jdk, err := findJDK()
		return jdk + "/bin/java", strings.TrimSuffix(complete, "complete") + "*", err
	}
	c := &Cluster{options: Options{Version: version, Progress: func(string, ...any) {}}}
	defer func() { err = errors.Join(err, c.Close()) }()
	if err = c.takeLock(ctx); err == nil {
		err = c.fetchHadoop(ctx)
	}
	return c.hadoop.java.home + "/bin/java", c.hadoop.jars + "/*", err
}
