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

	"yarnshim/internal/record"
)

const sparkSamples = 100_000

func sparkRow() row {
	return row{name: "spark", rounds: 5, nodes: []node{rssPolling, yarnshim}, spark: true, trial: trainOnSpark,
		lines: func(r *result) []line {
			return []line{
				r.againstPolling("Wall time of XGBoost on Spark, with recording on, against DefaultContainerExecutor",
					"s", "time", target{}),
				r.againstPolling("- localizing the job's files", "s", "localizing", target{}),
				r.againstPolling("- all the rest", "s", "rest", target{}),
			}
		}}
}

func trainOnSpark(ctx context.Context, t trial) error {
	took, application, err := t.train(ctx, t.node == yarnshim)
	if err != nil {
		return err
	}
	fetching, err := localizing(t.cluster.NodeManagerLog(), application)
	if err != nil {
		return err
	}
	t.add("time", took.Seconds())
	t.add("localizing", fetching.Seconds())
	t.add("rest", (took - fetching).Seconds())
	return nil
}

// train runs the job once, and checks that its containers were recorded, or that they were not.
func (s *site) train(ctx context.Context, recorded bool) (took time.Duration, application string, err error) {
	c := s.cluster
	libraries, err := c.Libraries(ctx, "ml.dmlc:xgboost4j_2.12:2.1.4", "ml.dmlc:xgboost4j-spark_2.12:2.1.4")
	if err == nil && s.sparkJob == "" {
		s.sparkJob, err = c.BuildSparkJob(ctx, "e2e/testdata/spark/TrainXGBoost.java", libraries)
	}
	if err != nil {
		return 0, "", err
	}
	start := time.Now()
	outcome, err := c.Run(ctx, c.SparkSubmit("--deploy-mode", "cluster", "--class", "TrainXGBoost",
		"--jars", "local:"+strings.Join(libraries, ",local:"), "--conf", "spark.executor.instances=1",
		"--conf", "spark.executor.memoryOverhead=1g", s.sparkJob, strconv.Itoa(sparkSamples))...)
	took = time.Since(start)
	if err != nil {
		return 0, "", err
	}
	application = regexp.MustCompile(`application_\d+_\d+`).FindString(outcome.Stderr)
	if outcome.Status != 0 || application == "" {
		return 0, "", fmt.Errorf("spark-submit exited with %d\n%s", outcome.Status, outcome.Stderr)
	}
	return took, application, checkSparkLogs(filepath.Join(c.LogDirs()[0], application), recorded)
}

// localizing adds up how long an application's containers waited for their files, by the NodeManager's log.
func localizing(log, application string) (total time.Duration, err error) {
	id := `container_(?:e\d+_)?` + strings.TrimPrefix(application, "application_") + `_\d+_\d+`
	change := regexp.MustCompile(`(?m)^(\S+) INFO .*Container (` + id +
		`) transitioned from (?:NEW to LOCALIZING|LOCALIZING to \w+)$`)
	began := map[string]time.Time{}
	for _, found := range change.FindAllStringSubmatch(log, -1) {
		at, err := time.Parse("15:04:05,000", found[1])
		if err != nil {
			return 0, err
		}
		if start, ok := began[found[2]]; ok {
			total += (at.Sub(start) + 24*time.Hour) % (24 * time.Hour) // the log gives no date
		}
		began[found[2]] = at
	}
	if total == 0 {
		return 0, fmt.Errorf("the NodeManager's log shows no localization for %s", application)
	}
	return total, nil
}

// checkSparkLogs makes sure that the time was that of a model which learnt, with recording on or off as meant.
func checkSparkLogs(dir string, recorded bool) error {
	containers, err := os.ReadDir(dir)
	if err != nil {
		return err
	}
	learnt := false
	for _, container := range containers {
		if container.Name() == record.IndexFolder(filepath.Base(dir)) {
			continue
		}
		stdout, _ := os.ReadFile(filepath.Join(dir, container.Name(), "stdout")) // only the driver's matters
		learnt = learnt || strings.Contains(string(stdout), "predicted 0 1\n")
		lines, _ := os.ReadFile(filepath.Join(dir, container.Name(), record.FileName)) // Hadoop's executor makes none
		if sampled := strings.Contains(string(lines), `{"sample":`); sampled != recorded {
			return fmt.Errorf("%s was recorded: %t, where %t was meant", container.Name(), sampled, recorded)
		}
	}
	if !learnt {
		return fmt.Errorf("the model of %s did not predict its two samples", filepath.Base(dir))
	}
	return nil
}
