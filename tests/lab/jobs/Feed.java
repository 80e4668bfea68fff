import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.admin.RecordsToDelete;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.StringSerializer;

/** Kafka's own client. Does what each line of input says, and answers with a line of numbers. */
public final class Feed {
    private final Admin admin;
    private final KafkaProducer<String, String> producer;

    private Feed(String broker) {
        Map<String, Object> settings = Map.of("bootstrap.servers", broker);
        admin = Admin.create(settings);
        producer = new KafkaProducer<>(settings, new StringSerializer(), new StringSerializer());
    }

    public static void main(String[] args) throws Exception {
        var feed = new Feed(args[0]);
        var input = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
        try {
            for (String line; (line = input.readLine()) != null; ) {
                var numbers = feed.obey(line.split(" ")).stream().map(String::valueOf);
                System.out.println(numbers.collect(Collectors.joining(" ")));
            }
        } catch (Exception failure) {
            failure.printStackTrace();
            System.exit(1);
        }
        System.exit(0);
    }

    /** The words are a verb, a topic, a number, and what else the verb needs. */
    private List<Long> obey(String[] words) throws Exception {
        String topic = words[1];
        int number = Integer.parseInt(words[2]);
        var partition = new TopicPartition(topic, number);
        switch (words[0]) {
            case "create" -> admin.createTopics(List.of(new NewTopic(topic, number, (short) 1))).all().get();
            case "write" -> write(partition, Integer.parseInt(words[3]), words[4]);
            case "trickle" -> Executors.newSingleThreadScheduledExecutor().scheduleAtFixedRate(
                () -> producer.send(record(partition, "record")), 0, 100, TimeUnit.MILLISECONDS);
            case "delete" -> admin.deleteRecords(
                Map.of(partition, RecordsToDelete.beforeOffset(Long.parseLong(words[3])))).all().get();
            case "log" -> {
                return List.of(offset(partition, OffsetSpec.earliest()), offset(partition, OffsetSpec.latest()));
            }
            case "commit" -> {
                var commits = admin.listConsumerGroupOffsets(words[3]).partitionsToOffsetAndMetadata().get();
                return Stream.ofNullable(commits.get(partition)).map(commit -> commit.offset()).toList();
            }
            default -> throw new IllegalArgumentException(words[0]);
        }
        return List.of();
    }

    private void write(TopicPartition partition, int count, String value) throws Exception {
        var sent = Stream.generate(() -> producer.send(record(partition, value))).limit(count).toList();
        for (var each : sent) {
            each.get();
        }
    }

    private long offset(TopicPartition partition, OffsetSpec which) throws Exception {
        return admin.listOffsets(Map.of(partition, which)).partitionResult(partition).get().offset();
    }

    private static ProducerRecord<String, String> record(TopicPartition partition, String value) {
        return new ProducerRecord<>(partition.topic(), partition.partition(), null, value);
    }
}
