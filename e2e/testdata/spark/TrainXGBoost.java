import ml.dmlc.xgboost4j.scala.spark.TrackerConf;
import ml.dmlc.xgboost4j.scala.spark.XGBoostClassificationModel;
import ml.dmlc.xgboost4j.scala.spark.XGBoostClassifier;
import org.apache.spark.sql.SparkSession;

/** Trains on as many rows as its argument says, with a worker on each executor. */
public final class TrainXGBoost {
  private TrainXGBoost() {}

  public static void main(String[] args) {
    SparkSession spark = SparkSession.builder().getOrCreate();
    int workers = Integer.parseInt(spark.conf().get("spark.executor.instances"));
    XGBoostClassifier classifier = new XGBoostClassifier();
    // The tracker would prefer an address other than loopback, and the cluster has none.
    classifier.set(classifier.trackerConf(), new TrackerConf(0, "127.0.0.1", 0));
    XGBoostClassificationModel model =
        classifier
            .setObjective("binary:logistic")
            .setTreeMethod("hist")
            .setNumWorkers(workers)
            .setNumRound(3)
            .fit(Samples.generate(spark, Long.parseLong(args[0]), workers));
    Samples.report(model::predict);
    spark.stop();
  }
}
