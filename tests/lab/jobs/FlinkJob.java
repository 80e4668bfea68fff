import java.util.HashMap;
import java.util.Map;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.api.common.serialization.SimpleStringSchema;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.connector.kafka.source.KafkaSource;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.streaming.api.functions.sink.v2.DiscardingSink;

/** Reads a topic on a MiniCluster. The arguments are a broker, a topic, a group, and settings as KEY=VALUE. */
public final class FlinkJob {
    private FlinkJob() {}

    public static void main(String[] args) throws Exception {
        Map<String, String> settings = new HashMap<>();
        for (int i = 3; i < args.length; i++) {
            String[] setting = args[i].split("=");
            settings.put(setting[0], setting[1]);
        }
        KafkaSource<String> source = KafkaSource.<String>builder()
            .setBootstrapServers(args[0])
            .setTopics(args[1])
            .setGroupId(args[2])
            .setValueOnlyDeserializer(new SimpleStringSchema())
            .build();
        var flink = StreamExecutionEnvironment.createLocalEnvironment(2, Configuration.fromMap(settings));
        flink.fromSource(source, WatermarkStrategy.noWatermarks(), args[1]).sinkTo(new DiscardingSink<>());
        flink.execute();
    }
}
