import java.util.Arrays;
import java.util.List;
import org.apache.spark.api.java.function.VoidFunction2;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.streaming.DataStreamReader;
import org.apache.spark.sql.streaming.StreamingQueryListener;
import org.apache.spark.sql.streaming.Trigger;

/**
 * Structured Streaming queries whose sink is standard output.
 *
 * <p>The arguments are a broker, and then {@code QUERY=SOURCE,...} for each query. A source is a
 * topic or {@code rate}. With {@code NAME:} before each, they are Spark 4's named sources.
 */
public final class SparkJob {
    private SparkJob() {}

    public static void main(String[] args) throws Exception {
        SparkSession spark = SparkSession.builder().getOrCreate();
        spark.sparkContext().setLogLevel("WARN");
        spark.streams().addListener(new Progress());
        for (String query : Arrays.copyOfRange(args, 1, args.length)) {
            String[] parts = query.split("=");
            start(spark, args[0], parts[0], parts[1]);
        }
        spark.streams().awaitAnyTermination();
    }

    private static void start(SparkSession spark, String broker, String query, String sources) throws Exception {
        if (sources.contains(":")) {
            spark.conf().set("spark.sql.streaming.queryEvolution.enableSourceEvolution", true);
            spark.conf().set("spark.sql.streaming.offsetLog.formatVersion", 2);
        }
        Dataset<Row> all = null;
        for (String source : sources.split(",")) {
            Dataset<Row> rows = read(spark.readStream(), broker, source.split(":"));
            all = all == null ? rows : all.union(rows);
        }
        VoidFunction2<Dataset<Row>, Long> sink = (rows, batch) -> write(query, batch, rows.collectAsList());
        all.writeStream()
            .queryName(query)
            .option("checkpointLocation", query)
            .trigger(Trigger.ProcessingTime(sources.contains("rate") ? 2000 : 100))
            .foreachBatch(sink)
            .start();
    }

    private static Dataset<Row> read(DataStreamReader reader, String broker, String[] source) throws Exception {
        if (source.length > 1) {
            // Spark 3 has no such method to compile against.
            reader.getClass().getMethod("name", String.class).invoke(reader, source[0]);
        }
        String topic = source[source.length - 1];
        if (topic.equals("rate")) {
            return reader.format("rate").load().selectExpr("'rate'", "0", "value", "'tick'");
        }
        return reader.format("kafka")
            .option("kafka.bootstrap.servers", broker)
            .option("subscribe", topic)
            .option("startingOffsets", "earliest")
            .option("maxOffsetsPerTrigger", 100)
            .load()
            .selectExpr("topic", "partition", "offset", "cast(value as string)");
    }

    /** A batch with a record that says "hold" never ends, and writes nothing. */
    private static void write(String query, long batch, List<Row> rows) throws InterruptedException {
        if (rows.stream().anyMatch(row -> row.getString(3).equals("hold"))) {
            System.out.println(query + " holds " + batch);
            Thread.sleep(Long.MAX_VALUE);
        }
        for (Row row : rows) {
            System.out.println(query + " wrote " + batch + " " + row.mkString(" "));
        }
    }

    /** Spark reports a batch's progress after it has committed the batch. */
    private static final class Progress extends StreamingQueryListener {
        private static final long serialVersionUID = 1;

        @Override
        public void onQueryProgress(QueryProgressEvent event) {
            if (event.progress().numInputRows() > 0) {
                System.out.println(event.progress().name() + " finished " + event.progress().batchId());
            }
        }

        @Override
        public void onQueryStarted(QueryStartedEvent event) {}

        @Override
        public void onQueryTerminated(QueryTerminatedEvent event) {}
    }
}
