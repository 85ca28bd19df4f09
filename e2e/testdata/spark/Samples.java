import static org.apache.spark.sql.functions.col;
import static org.apache.spark.sql.functions.udf;

import java.util.SplittableRandom;
import java.util.function.ToDoubleFunction;
import org.apache.spark.ml.linalg.SQLDataTypes;
import org.apache.spark.ml.linalg.Vector;
import org.apache.spark.ml.linalg.Vectors;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.api.java.UDF1;

/** Training data in two classes, which only the first of 100 features tells apart. */
final class Samples {
  private Samples() {}

  static Dataset<Row> generate(SparkSession spark, long rows, int partitions) {
    UDF1<Long, Vector> features = Samples::features;
    return spark
        .range(0, rows, 1, partitions)
        .select(
            col("id").mod(2).cast("double").as("label"),
            udf(features, SQLDataTypes.VectorType()).apply(col("id")).as("features"));
  }

  static Vector features(long id) {
    SplittableRandom random = new SplittableRandom(id);
    double[] values = new double[100];
    for (int i = 0; i < values.length; i++) {
      values[i] = random.nextDouble();
    }
    values[0] += 2 * (id % 2);
    return Vectors.dense(values);
  }

  /** Prints the classes that a model gives to two new samples: 0 and 1, if it has learnt. */
  static void report(ToDoubleFunction<Vector> model) {
    long first = 1L << 40;
    System.out.printf(
        "predicted %.0f %.0f%n",
        model.applyAsDouble(features(first)), model.applyAsDouble(features(first + 1)));
  }
}
