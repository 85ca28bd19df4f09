import com.microsoft.azure.synapse.ml.lightgbm.LightGBMClassificationModel;
import com.microsoft.azure.synapse.ml.lightgbm.LightGBMClassifier;
import org.apache.spark.sql.SparkSession;

/** Trains on as many rows as its argument says, with a worker on each executor. */
public final class TrainLightGBM {
  private TrainLightGBM() {}

  public static void main(String[] args) {
    SparkSession spark = SparkSession.builder().getOrCreate();
    int workers = Integer.parseInt(spark.conf().get("spark.executor.instances"));
    LightGBMClassifier classifier = new LightGBMClassifier();
    classifier.setNumTasks(workers);
    classifier.setNumIterations(3);
    classifier.setDataTransferMode("bulk");
    LightGBMClassificationModel model =
        classifier.fit(Samples.generate(spark, Long.parseLong(args[0]), workers));
    Samples.report(model::predict);
    spark.stop();
  }
}
