package e2e

import (
	"path/filepath"
	"testing"

	"yarnshim/internal/diagnose"
	"yarnshim/internal/record"
	"yarnshim/internal/testutil/testenv"
)

func TestSpark(t *testing.T) {
	s := startSpark(t, nil)
	t.Run("xgboost", func(t *testing.T) { t.Parallel(); xgboost(t, s) })
	t.Run("analysis exception", func(t *testing.T) { t.Parallel(); analysisException(t, s) })
	t.Run("unknown spark", func(t *testing.T) { unknownSpark(t, s) })
}

func xgboostJob(t *testing.T, s *spark) sparkJob {
	job := s.javaJob(t, "TrainXGBoost", "ml.dmlc:xgboost4j_2.12:2.1.4", "ml.dmlc:xgboost4j-spark_2.12:2.1.4")
	return job.with("spark.executor.memory=480m")
}

// xgboost is run again with nothing but what spark-submit printed. It has one worker, so that the driver hears of the
// kill: a second could fail the job first, on losing its peer.
func xgboost(t *testing.T, s *spark) {
	job := xgboostJob(t, s).with("spark.executor.instances=1").on("500000")
	first := s.submit(t, job)
	testenv.Contains(t, first.wasKilledFor(t, diagnose.Native).Verdict, "XGBoost")
	hasVerdictAfter(t, "Lost task", first.logs) // XGBoost throws an exception of its own in place of Spark's
	testenv.Contains(t, first.printed, "where XGBoost keeps its data", "yarnshim explain "+first.id)

	byID, err := s.Output(callContext(t), s.yarnshim, "explain", "--json", first.id)
	testenv.Must(t, err)
	if byID != first.json {
		t.Errorf("explained by its id:\n%s\nand from the output of yarn logs:\n%s", byID, first.json)
	}
	settings := first.printedSettings(t)
	t.Run("again", func(t *testing.T) {
		testenv.OnlyInSlowSuite(t)
		testenv.Contains(t, s.submit(t, job.with(settings...)).logs, "\npredicted 0 1\n")
	})
}

func unknownSpark(t *testing.T, s *spark) {
	master := s.javaJob(t, "ApplicationMaster").program[0]
	other := filepath.Join(s.ScratchDir(), "other-spark")
	// Without Spark's own YARN module, the master's other classes are missing.
	outcome, err := s.Run(callContext(t), "bash", "-c", `mkdir "$0" && ln -s ${2%:*} ${2#*:} "$0" && rm "$0"/spark-yarn* &&
		"$3" -Dlog4j2.level=warn -cp "$1:$0/*" org.apache.spark.deploy.yarn.ApplicationMaster --class Job 2>&1`,
		other, master, s.SparkMasterClassPath(), s.Java()[0])
	testenv.Must(t, err)
	testenv.Contains(t, outcome.Stdout, "yarnshim cannot add its verdicts", "the master carries on")
}

func analysisException(t *testing.T, s *spark) {
	run := s.submit(t, s.javaJob(t, "BadQuery").with("spark.executor.instances=1"))
	testenv.Contains(t, run.logs, "AnalysisException: [UNRESOLVED_COLUMN")
	if run.succeeded || run.driver().Outcome != record.Failed {
		t.Errorf("the driver did not fail:\n%s", run.json)
	}
	testenv.Contains(t, run.Applications[0].Verdict, "not a memory problem")
	advice := run.Applications[0].Advice
	for _, container := range run.Containers {
		advice = append(advice, container.Advice...)
		if container.Cause != diagnose.None {
			t.Errorf("%s has the cause %s: %s", container.ID, container.Cause, container.Verdict)
		}
	}
	if len(advice) > 0 {
		t.Errorf("advised %v", advice)
	}
}
