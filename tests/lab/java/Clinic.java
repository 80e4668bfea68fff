import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;
import java.security.Security;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Properties;
import java.util.Set;
import java.util.concurrent.CountDownLatch;
import kafka.server.KafkaConfig;
import kafka.server.KafkaRaftServer;
import kafka.tools.StorageTool;
import org.apache.kafka.clients.admin.AlterConfigOp;
import org.apache.kafka.clients.admin.ConfigEntry;
import org.apache.kafka.clients.admin.NewPartitionReassignment;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.admin.RecordsToDelete;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.KafkaShareConsumer;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.common.ElectionType;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.config.ConfigResource;
import org.apache.kafka.common.quota.ClientQuotaAlteration;
import org.apache.kafka.common.quota.ClientQuotaEntity;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.apache.kafka.common.utils.Time;
import org.apache.kafka.common.utils.Utils;
import org.apache.kafka.common.utils.internals.Exit;
import org.apache.kafka.streams.KafkaStreams;
import org.apache.kafka.streams.StreamsBuilder;
import org.apache.kafka.streams.kstream.Consumed;
import org.apache.kafka.tools.AclCommand;
import org.apache.kafka.tools.TopicCommand;
import org.apache.kafka.tools.consumer.group.ConsumerGroupCommand;
import org.apache.kafka.tools.streams.StreamsGroupCommand;

/**
 * Clinic FILE CLUSTER-ID RELEASE ADDRESS: a throwaway broker, and Kafka's tools in the same JVM, where they start at once.
 * Each line of input is a command with tabs between its words. Its output ends in a line "== done" or "== failed".
 * The end of input ends it all.
 */
final class Clinic {
    private static final Map<String, Consumer<String, String>> members = new HashMap<>();
    private static Cluster cluster;

    public static void main(String[] args) {
        Cluster.runAndExit(() -> {
            Security.setProperty("jdk.tls.disabledAlgorithms", ""); // for a listener with TLS 1.1
            StorageTool.execute(new String[] {"format", "-c", args[0], "-t", args[1], "-r", args[2]}, System.out);
            new KafkaRaftServer(KafkaConfig.fromProps(Utils.loadProps(args[0]), false), Time.SYSTEM).startup();
            cluster = new Cluster(args[3]);
            Exit.setExitProcedure((status, message) -> {
                if (status != 0) throw new IllegalStateException("exit status " + status + ": " + message);
            });
            var input = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
            for (String line = input.readLine(); line != null; line = input.readLine()) {
                String[] words = line.split("\t");
                try {
                    run(words[0], Arrays.copyOfRange(words, 1, words.length));
                    System.out.println("\n== done");
                } catch (Exception failure) {
                    failure.printStackTrace(System.out);
                    System.out.println("== failed");
                }
            }
            Runtime.getRuntime().halt(0);
        });
    }

    private static void run(String command, String[] args) throws Exception {
        switch (command) {
            case "kafka-acls.sh" -> AclCommand.main(args);
            case "kafka-consumer-groups.sh" -> ConsumerGroupCommand.main(args);
            case "kafka-streams-groups.sh" -> StreamsGroupCommand.main(args);
            case "kafka-topics.sh" -> TopicCommand.main(args);
            case "fill" -> fill(args[0], Arrays.stream(args).skip(1).mapToInt(Integer::parseInt).toArray());
            case "trim" -> trim(args[0], Long.parseLong(args[1]));
            case "commit" -> commit(args[0], args[1], new OffsetAndMetadata(Long.parseLong(args[2]), args.length > 3 ? args[3] : ""));
            case "share" -> share(args[0], args[1], Integer.parseInt(args[2]));
            case "join" -> members.put(args[0], cluster.join(args[0], args[1], List.of(args[2]), Map.of()));
            case "leave" -> members.remove(args[0]).close();
            case "stream" -> stream(args[0], args[1]).close();
            case "keep-streaming" -> stream(args[0], args[1]);
            case "throttle" -> throttle(args[0], Double.parseDouble(args[1]));
            case "await-brokers" -> Cluster.await(
                "the brokers", () -> cluster.admin.describeCluster().nodes().get().size() == Integer.parseInt(args[0]));
            case "await-partitions" -> Cluster.await("the partitions", () -> cluster.admin.listOffsets(Map.of(
                new TopicPartition(args[0], Integer.parseInt(args[1]) - 1), OffsetSpec.latest())).all().get() != null);
            case "unregister" -> cluster.admin.unregisterBroker(Integer.parseInt(args[0])).all().get();
            case "prefer" -> prefer(new TopicPartition(args[0], 0), Arrays.stream(args[1].split(",")).map(Integer::valueOf).toList());
            case "elect" -> cluster.admin.electLeaders(ElectionType.PREFERRED, Set.of(new TopicPartition(args[0], 0))).all().get();
            case "min-isr" -> cluster.admin.incrementalAlterConfigs(Map.of(
                new ConfigResource(ConfigResource.Type.TOPIC, args[0]),
                List.of(new AlterConfigOp(new ConfigEntry("min.insync.replicas", args[1]), AlterConfigOp.OpType.SET)))).all().get();
            default -> throw new IllegalArgumentException("no such command: " + command);
        }
    }

    private static void fill(String topic, int... counts) throws Exception {
        try (Producer<String, String> producer = cluster.producer()) {
            Cluster.send(producer, topic, counts);
        }
    }

    /** Retried, since the coordinator may not have heard of a new topic yet. */
    private static void commit(String group, String topic, OffsetAndMetadata commit) throws Exception {
        Cluster.await("the commit", () -> {
            cluster.admin.alterConsumerGroupOffsets(group, Map.of(new TopicPartition(topic, 0), commit)).all().get();
            return true;
        });
    }

    /** A member of a share group acknowledges so many records from the start, and leaves. */
    private static void share(String group, String topic, int count) throws Exception {
        var fromEarliest = new AlterConfigOp(new ConfigEntry("share.auto.offset.reset", "earliest"), AlterConfigOp.OpType.SET);
        cluster.admin.incrementalAlterConfigs(Map.of(new ConfigResource(ConfigResource.Type.GROUP, group), List.of(fromEarliest))).all().get();
        try (var member = new KafkaShareConsumer<>(cluster.config("group.id", group), new StringDeserializer(), new StringDeserializer())) {
            member.subscribe(List.of(topic));
            for (int seen = 0; seen < count; ) seen += member.poll(Cluster.POLL).count();
            member.commitSync();
        }
    }

    /** Puts the replicas in this order, which leaves the leader as it is. */
    private static void prefer(TopicPartition partition, List<Integer> replicas) throws Exception {
        cluster.admin.alterPartitionReassignments(Map.of(partition, Optional.of(new NewPartitionReassignment(replicas)))).all().get();
    }

    private static void trim(String topic, long offset) throws Exception {
        cluster.admin.deleteRecords(Map.of(new TopicPartition(topic, 0), RecordsToDelete.beforeOffset(offset))).all().get();
    }

    /** Starts an application on the protocol of KIP-1071, and returns once it has read. It commits when it is closed. */
    private static KafkaStreams stream(String group, String topic) throws Exception {
        CountDownLatch read = new CountDownLatch(1);
        StreamsBuilder builder = new StreamsBuilder();
        builder.stream(topic, Consumed.with(Serdes.String(), Serdes.String())).foreach((key, value) -> read.countDown());
        Properties settings = new Properties();
        settings.putAll(cluster.config("application.id", group, "group.protocol", "streams", "state.dir", "streams-" + group));
        KafkaStreams application = new KafkaStreams(builder.build(), settings);
        application.start();
        Cluster.await(group + " to read", () -> read.getCount() == 0);
        return application;
    }

    private static void throttle(String clientId, double percentage) throws Exception {
        var client = new ClientQuotaEntity(Map.of(ClientQuotaEntity.CLIENT_ID, clientId));
        var quota = new ClientQuotaAlteration.Op("request_percentage", percentage);
        cluster.admin.alterClientQuotas(List.of(new ClientQuotaAlteration(client, List.of(quota)))).all().get();
    }
}
