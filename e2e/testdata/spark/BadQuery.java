import org.apache.spark.sql.SparkSession;

/** Fails on an AnalysisException. */
public final class BadQuery {
  private BadQuery() {}

  public static void main(String[] args) {
    SparkSession spark = SparkSession.builder().getOrCreate();
    spark.sql("SELECT absent FROM range(10)").show();
  }
}
