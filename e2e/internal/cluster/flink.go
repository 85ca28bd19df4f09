package cluster

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
)

// flinkVersion is the release that Options.Flink fetches.
const flinkVersion = "1.20.1"

// flinkJarsInHDFS is a folder that the node fetches once for all jobs.
const flinkJarsInHDFS = "/flink"

// flinkLogging is the root logger of Flink's own distribution.
const flinkLogging = `rootLogger.level = INFO
rootLogger.appenderRef.file.ref = MainAppender
appender.main.name = MainAppender
appender.main.type = File
appender.main.fileName = ${sys:log.file}
appender.main.layout.type = PatternLayout
appender.main.layout.pattern = %d{yyyy-MM-dd HH:mm:ss,SSS} %-5p %-60c %x - %m%n
`

// fetchFlink takes PyPI's apache-flink-libraries, which is the lib folder of Flink's distribution.
func (c *Cluster) fetchFlink(ctx context.Context) error {
	if !c.options.Flink {
		return nil
	}
	const release = "apache-flink-libraries==" + flinkVersion
	dir, err := cached("flink-"+flinkVersion, release, func(dir string) error {
		c.options.Progress("fetching Flink %s with pip (about 230 MB, once)", flinkVersion)
		return pipInstall(ctx, dir, "--no-deps", "--no-compile", release)
	})
	c.flinkHome = filepath.Join(dir, "pyflink")
	return err
}

// flinkJars leaves out the Table API.
func (c *Cluster) flinkJars() []string {
	logging, _ := filepath.Glob(c.flinkHome + "/lib/log4j-*.jar")
	return append(logging, c.flinkHome+"/lib/flink-dist-"+flinkVersion+".jar")
}

// flinkDefaults have a job start at once, and fail at its first fault.
func (c *Cluster) flinkDefaults() properties {
	return properties{
		"env.java.opts.all":               c.jobJavaOptions() + " -Djava.io.tmpdir=" + c.ScratchDir(),
		"jobmanager.memory.process.size":  "1600m",
		"taskmanager.memory.process.size": "1728m",
		"yarn.provided.lib.dirs":          c.hdfs.URL + flinkJarsInHDFS,
		"yarn.flink-dist-jar":             c.hdfs.URL + flinkJarsInHDFS + "/flink-dist-" + flinkVersion + ".jar",

		"restart-strategy.type":                     "none",
		"yarn.application-attempts":                 "1",
		"yarn.heartbeat.interval":                   "1",
		"yarn.heartbeat.container-request-interval": "100",
	}
}

func (c *Cluster) configureFlink(ctx context.Context) error {
	if !c.options.Flink {
		return nil
	}
	var text strings.Builder
	defaults := c.flinkDefaults()
	for _, key := range slices.Sorted(maps.Keys(defaults)) {
		fmt.Fprintf(&text, "%s: %s\n", key, defaults[key])
	}
	_, err := c.Output(ctx, slices.Concat([]string{"sh", "-c", `hdfs dfs -mkdir "$0" && hdfs dfs -put "$@" "$0"`,
		flinkJarsInHDFS}, c.flinkJars())...)
	return errors.Join(err, makeOpenDir(c.folder.path(flinkConfDir)),
		replaceFile(c.folder.path(flinkConfDir, "config.yaml"), text.String()),
		replaceFile(c.folder.path(flinkConfDir, "log4j.properties"), flinkLogging))
}

// FlinkSubmit returns a command line for Run, as "flink run-application" on YARN. It ends once the master runs.
func (c *Cluster) FlinkSubmit(args ...string) []string {
	return slices.Concat([]string{"env", "FLINK_CONF_DIR=" + c.folder.path(flinkConfDir)}, c.Java(c.flinkJars()...),
		[]string{"-Dorg.apache.logging.log4j.level=INFO",
			"org.apache.flink.client.cli.CliFrontend", "run-application", "--target", "yarn-application"}, args)
}
