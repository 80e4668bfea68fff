import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Future;
import kafka.server.KafkaConfig;
import kafka.server.KafkaRaftServer;
import kafka.tools.StorageTool;
import org.apache.kafka.clients.admin.AlterConfigOp;
import org.apache.kafka.clients.admin.ConfigEntry;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.admin.RecordsToDelete;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.acl.AccessControlEntry;
import org.apache.kafka.common.acl.AclBinding;
import org.apache.kafka.common.acl.AclOperation;
import org.apache.kafka.common.acl.AclPermissionType;
import org.apache.kafka.common.config.ConfigResource;
import org.apache.kafka.common.resource.PatternType;
import org.apache.kafka.common.resource.ResourcePattern;
import org.apache.kafka.common.resource.ResourceType;
import org.apache.kafka.common.utils.Time;
import org.apache.kafka.common.utils.Utils;

/**
 * Segments ADDRESS [FILE]: logs in which a lookup by time goes wrong or does harm. With FILE, it starts a broker with
 * those settings in this JVM. Each line of input names a scene, and is answered with "= " and a number: for a scene, the
 * time from which its records' ages are counted. The end of input removes what was added to another's cluster.
 */
final class Segments {
    private static final int TIERED_PARTITIONS = 200;
    private static final String OFFSETS = "__consumer_offsets";
    private static final long HOUR = 3_600_000;
    private static final List<String> topics = new ArrayList<>();
    private static final List<String> groups = new ArrayList<>();
    private static Cluster cluster;
    private static Producer<String, String> producer;
    private static long now;

    public static void main(String[] args) {
        Cluster.runAndExit(() -> {
            boolean ownsBroker = args.length > 1;
            if (ownsBroker) {
                StorageTool.execute(new String[] {"format", "-c", args[1], "-t", "bGFnLXByb2JlLXNlZ21lbg"}, System.err);
                new KafkaRaftServer(KafkaConfig.fromProps(Utils.loadProps(args[1]), false), Time.SYSTEM).startup();
            }
            cluster = new Cluster(args[0]);
            producer = cluster.producer();
            try {
                var input = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
                for (String line = input.readLine(); line != null; line = input.readLine()) System.out.println("= " + run(line));
            } catch (Exception failure) {
                failure.printStackTrace();
            }
            if (!ownsBroker) remove();
            Runtime.getRuntime().halt(0);
        });
    }

    private static long run(String scene) throws Exception {
        now = System.currentTimeMillis();
        switch (scene) {
            case "let-probe-describe" -> letProbeDescribe();
            case "fast-clock" -> fastClock();
            case "trimmed" -> trimmed();
            case "cleaned" -> cleaned();
            case "cleaned-commits" -> cleanedCommits();
            case "tiered" -> tiered();
            case "not-uploaded" -> notUploaded();
            case "remote-reads" -> {
                return MemoryTier.reads.get();
            }
            default -> throw new IllegalArgumentException("no such scene: " + scene);
        }
        return now;
    }

    private static void letProbeDescribe() throws Exception {
        var entry = new AccessControlEntry("User:probe", "*", AclOperation.DESCRIBE, AclPermissionType.ALLOW);
        for (var type : List.of(ResourceType.GROUP, ResourceType.TOPIC)) {
            cluster.admin.createAcls(List.of(new AclBinding(new ResourcePattern(type, "*", PatternType.LITERAL), entry))).all().get();
        }
    }

    /** The first record is stamped 1 hour ago, and those after it 40 and 20. */
    private static void fastClock() throws Exception {
        create("fast-clock", 1, Map.of());
        for (int hours : new int[] {1, 40, 20}) send("fast-clock", 1, hours, "key", "value");
        commit("fast-clock", "fast-clock", 1, 1);
    }

    /** Records of 9, 5, 4 and 3 hours in a segment each. The first is deleted, and its segment not yet. */
    private static void trimmed() throws Exception {
        String topic;
        do { // A retention pass may come just in between.
            topic = "trimmed-" + System.nanoTime();
            create(topic, 1, Map.of("segment.ms", "60000"));
            for (int hours : new int[] {9, 5, 4, 3}) send(topic, 1, hours, "key", "value");
            commit("trimmed-1", topic, 1, 1);
            commit("trimmed-2", topic, 1, 2);
            cluster.admin.deleteRecords(Map.of(new TopicPartition(topic, 0), RecordsToDelete.beforeOffset(1))).all().get();
        } while (offset(topic, 0, OffsetSpec.forTimestamp(0)) >= 0);
    }

    /** A key of 72 hours, and another written 6, 5 and 4 hours ago, in a segment each. The cleaner empties that of 6. */
    private static void cleaned() throws Exception {
        create("cleaned", 1, Map.of("segment.bytes", "1048576", "min.cleanable.dirty.ratio", "0.01"));
        String large = "x".repeat(600_000);
        send("cleaned", 1, 72, "old", large);
        for (int hours : new int[] {6, 5, 4}) send("cleaned", 1, hours, "busy", large);
        commit("cleaned-2", "cleaned", 1, 2);
        commit("cleaned-3", "cleaned", 1, 3);
        set("cleaned", "cleanup.policy", "compact");
        Cluster.await("an empty segment", () -> offset("cleaned", 0, OffsetSpec.forTimestamp(now - 71 * HOUR)) < 0);
    }

    /** The group commits 1 to 1000, with so much metadata that the cleaner empties whole segments of the offsets topic. */
    private static void cleanedCommits() throws Exception {
        create("committed", 1, Map.of());
        commit("busy", "committed", 1, 0);
        set(OFFSETS, "min.compaction.lag.ms", "3600000");
        for (long offset = 1; offset <= 1000; offset++) {
            var commit = Map.of(new TopicPartition("committed", 0), new OffsetAndMetadata(offset, "m".repeat(4000)));
            cluster.admin.alterConsumerGroupOffsets("busy", commit).all().get();
        }
        set(OFFSETS, "min.compaction.lag.ms", "0");
        Cluster.await("an empty segment", () -> offset(OFFSETS, 0, OffsetSpec.forTimestamp(now - HOUR)) < 0);
    }

    /** In each partition, records of 90 and 89 hours in remote storage only, and local ones of 9, 6 and 3. */
    private static void tiered() throws Exception {
        create("tiered", TIERED_PARTITIONS,
            Map.of("remote.storage.enable", "true", "segment.ms", "" + 10 * HOUR, "local.retention.ms", "" + 20 * HOUR));
        for (int hours : new int[] {90, 89, 9, 6, 3}) send("tiered", TIERED_PARTITIONS, hours, "key", "value");
        for (int offset = 1; offset < 5; offset++) commit("tiered-" + offset, "tiered", TIERED_PARTITIONS, offset);
        for (int p = 0; p < TIERED_PARTITIONS; p++) {
            int partition = p;
            Cluster.await("remote storage", () -> offset("tiered", partition, OffsetSpec.earliestLocal()) == 2);
        }
    }

    /** Two topics of 30 partitions with a record of 3 hours in each. One is tiered, but has no segment to upload yet. */
    private static void notUploaded() throws Exception {
        for (String topic : List.of("not-uploaded", "not-tiered")) {
            create(topic, 30, Map.of("remote.storage.enable", "" + topic.equals("not-uploaded")));
            send(topic, 30, 3, "key", "value");
            commit(topic, topic, 30, 0);
        }
        // A new leader refuses lookups by time, and knows of no upload, until it has loaded the partition's remote metadata.
        for (int p = 0; p < 30; p++) {
            int partition = p;
            Cluster.await("remote metadata", () -> offset("not-uploaded", partition, OffsetSpec.forTimestamp(0)) == 0
                && offset("not-uploaded", partition, OffsetSpec.earliestPendingUpload()) == 0);
        }
    }

    private static void create(String topic, int partitions, Map<String, String> settings) throws Exception {
        cluster.admin.createTopics(List.of(new NewTopic(topic, partitions, (short) 1).configs(settings))).all().get();
        topics.add(topic);
    }

    private static void set(String topic, String key, String value) throws Exception {
        var change = new AlterConfigOp(new ConfigEntry(key, value), AlterConfigOp.OpType.SET);
        cluster.admin.incrementalAlterConfigs(Map.of(new ConfigResource(ConfigResource.Type.TOPIC, topic), List.of(change))).all().get();
    }

    /** A batch of one record to each partition. */
    private static void send(String topic, int partitions, int hoursAgo, String key, String value) throws Exception {
        List<Future<?>> sent = new ArrayList<>();
        for (int p = 0; p < partitions; p++) sent.add(producer.send(new ProducerRecord<>(topic, p, now - hoursAgo * HOUR, key, value)));
        for (var record : sent) record.get();
    }

    private static void commit(String group, String topic, int partitions, long offset) throws Exception {
        Map<TopicPartition, OffsetAndMetadata> commits = new HashMap<>();
        for (int p = 0; p < partitions; p++) commits.put(new TopicPartition(topic, p), new OffsetAndMetadata(offset));
        Cluster.await("a commit", () -> cluster.admin.alterConsumerGroupOffsets(group, commits).all().get() == null);
        if (!groups.contains(group)) groups.add(group);
    }

    private static long offset(String topic, int partition, OffsetSpec spec) throws Exception {
        var key = new TopicPartition(topic, partition);
        return cluster.admin.listOffsets(Map.of(key, spec)).partitionResult(key).get().offset();
    }

    private static void remove() throws Exception {
        cluster.admin.deleteConsumerGroups(groups).all().get();
        cluster.admin.deleteTopics(topics).all().get();
    }
}
