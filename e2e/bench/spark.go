package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"time"
)

const sparkSamples = 100_000

func sparkRow() row {
	return row{name: "spark", rounds: 3, nodes: []node{rssPolling, yarnshim}, spark: true, trial: trainOnSpark, lines: func(r *result) []line {
		return []line{{
			measure: "Wall time of XGBoost on Spark, with recording on, against DefaultContainerExecutor", unit: "s",
			baseline: r.of(rssPolling, "time"), yarnshim: r.of(yarnshim, "time"), target: ratioAtMost(1.02, "at most 1.02"),
		}}
	}}
}

func trainOnSpark(ctx context.Context, t trial) error {
	c := t.cluster
	libraries, err := c.Libraries(ctx, "ml.dmlc:xgboost4j_2.12:2.1.4", "ml.dmlc:xgboost4j-spark_2.12:2.1.4")
	if err != nil {
		return err
	}
	jar, err := c.BuildSparkJob(ctx, "e2e/testdata/spark/TrainXGBoost.java", libraries)
	if err != nil {
		return err
	}
	start := time.Now()
	outcome, err := c.Run(ctx, c.SparkSubmit("--deploy-mode", "cluster", "--class", "TrainXGBoost",
		"--jars", "local:"+strings.Join(libraries, ",local:"), "--conf", "spark.executor.instances=1",
		"--conf", "spark.executor.memoryOverhead=1g", jar, strconv.Itoa(sparkSamples))...)
	took := time.Since(start)
	if err != nil {
		return err
	}
	application := regexp.MustCompile(`application_\d+_\d+`).FindString(outcome.Stderr)
	if outcome.Status != 0 || application == "" {
		return fmt.Errorf("spark-submit exited with %d\n%s", outcome.Status, outcome.Stderr)
	}
	t.add("time", took.Seconds())
	return checkSparkLogs(filepath.Join(c.LogDirs()[0], application), t.node == yarnshim)
}

// checkSparkLogs makes sure that the time was that of a model which learnt, and of containers which were recorded.
func checkSparkLogs(dir string, recorded bool) error {
	containers, err := os.ReadDir(dir)
	if err != nil {
		return err
	}
	learnt := false
	for _, container := range containers {
		stdout, _ := os.ReadFile(filepath.Join(dir, container.Name(), "stdout")) // only the driver's matters
		learnt = learnt || strings.Contains(string(stdout), "predicted 0 1\n")
		if _, err := os.Stat(filepath.Join(dir, container.Name(), "yarnshim.jsonl")); recorded && err != nil {
			return fmt.Errorf("a container was not recorded: %w", err)
		}
	}
	if !learnt {
		return fmt.Errorf("the model of %s did not predict its two samples", filepath.Base(dir))
	}
	return nil
}
