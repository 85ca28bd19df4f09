package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
)

// fetchSpark takes PyPI's pyspark, which is a whole Spark with its YARN support.
func (c *Cluster) fetchSpark(ctx context.Context) error {
	if !c.options.Spark {
		return nil
	}
	sparkVersion := cmp.Or(c.options.SparkVersion, "3.5.6")
	release := "pyspark==" + sparkVersion
	dir, err := cached("spark-"+sparkVersion, release, func(dir string) error {
		c.options.Progress("fetching Spark %s with pip (over 300 MB, once)", sparkVersion)
		return pipInstall(ctx, dir, "--no-deps", "--no-compile", release)
	})
	c.sparkHome = filepath.Join(dir, "pyspark")
	return err
}

// sparkJavaOptions favour a quick start. The heap, the collector and hsperfdata stay as Spark has them.
func (c *Cluster) sparkJavaOptions() string {
	options := append(quickStart(), "-Djdk.net.hosts.file="+c.folder.path(confDir, "hosts"))
	return strings.Join(append(options, c.kerberosJavaOptions()...), " ")
}

// sparkDefaults have a job start at once, and fail at its first fault.
func (c *Cluster) sparkDefaults() properties {
	return properties{
		"spark.master":                           "yarn",
		"spark.yarn.jars":                        "local:" + c.sparkHome + "/jars/*",
		"spark.pyspark.python":                   systemPython,
		"spark.ui.enabled":                       "false",
		"spark.driver.defaultJavaOptions":        c.sparkJavaOptions(),
		"spark.executor.defaultJavaOptions":      c.sparkJavaOptions(),
		"spark.yarn.am.extraJavaOptions":         c.sparkJavaOptions(),
		"spark.yarn.appMasterEnv.CLASSPATH":      c.folder.path(sparkJar),
		"spark.yarn.appMasterEnv.SPARK_LOCAL_IP": loopback,
		"spark.executorEnv.SPARK_LOCAL_IP":       loopback,

		"spark.yarn.report.interval":                 "200ms",
		"spark.yarn.scheduler.heartbeat.interval-ms": "200ms",
		"spark.yarn.maxAppAttempts":                  "1",
		"spark.task.maxFailures":                     "1",
		"spark.stage.maxConsecutiveAttempts":         "1",
		"spark.security.credentials.hive.enabled":    "false",
	}
}

func (c *Cluster) configureSpark(context.Context) error {
	if !c.options.Spark {
		return nil
	}
	var text strings.Builder
	defaults := c.sparkDefaults()
	for _, key := range slices.Sorted(maps.Keys(defaults)) {
		fmt.Fprintln(&text, key, defaults[key])
	}
	return errors.Join(makeOpenDir(c.folder.path(sparkConfDir)),
		replaceFile(c.folder.path(sparkConfDir, "spark-defaults.conf"), text.String()))
}

// SparkSubmit returns a command line for Run. The master is YARN unless args name another.
func (c *Cluster) SparkSubmit(args ...string) []string {
	return append([]string{
		"env", "SPARK_HOME=" + c.sparkHome, "SPARK_CONF_DIR=" + c.folder.path(sparkConfDir),
		"SPARK_LOCAL_IP=" + loopback, "TMPDIR=" + c.ScratchDir(), "SPARK_LAUNCHER_OPTS=" + strings.Join(c.javaOptions(),
			" "),
		"SPARK_SUBMIT_OPTS=-XX:+UseSerialGC -XX:-UsePerfData -Djava.io.tmpdir=" + c.ScratchDir() + " " +
			c.sparkJavaOptions(),
		filepath.Join(c.sparkHome, "bin/spark-submit"),
	}, args...)
}

// SparkMasterClassPath returns what Spark's master has on its class path, with yarnshim's jar.
func (c *Cluster) SparkMasterClassPath() string {
	return c.sparkHome + "/jars/*:" + c.folder.path(sparkJar)
}

// Libraries returns the jars of Maven artifacts, each given as GROUP:NAME:VERSION, without their dependencies.
// It must not be called concurrently.
func (c *Cluster) Libraries(ctx context.Context, artifacts ...string) (jars []string, err error) {
	for _, artifact := range artifacts {
		name := strings.Split(artifact, ":")[1]
		dir, err := cached(name, artifact, func(dir string) error {
			c.options.Progress("fetching %s with Maven (once)", artifact)
			return run(ctx, "mvn", "--batch-mode", "--quiet", dependencyPlugin+":copy",
				"-Dartifact="+artifact, "-DoutputDirectory="+dir)
		})
		if err != nil {
			return nil, err
		}
		jars = append(jars, firstMatch(filepath.Join(dir, "*.jar")))
	}
	return jars, nil
}
