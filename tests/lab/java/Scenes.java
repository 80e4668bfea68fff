import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import org.apache.kafka.clients.admin.GroupListing;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.admin.RecordsToDelete;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.GroupState;
import org.apache.kafka.common.TopicPartition;

/**
 * Groups named "scene-..." in every state of health, on topics named likewise. Prints "ready" once they run.
 *
 * <p>A line of input ends those that run, lets the consumer of scene-skipping reset its offset, waits for
 * scene-compacted to be compacted, and prints "ready" again. When input ends, removes the groups and topics.
 */
final class Scenes {
    private static final String PREFIX = "scene-";
    private static final String FLOW = "scene-flow";
    private static final String TRIMMED = "scene-trimmed";
    private static final String COMPACTED = "scene-compacted";
    private static final String EXPIRING = "scene-expiring";
    private static final int BACKLOG = 100_000;
    private static final Duration TICK = Duration.ofMillis(100);
    private static final long STARTED = System.currentTimeMillis();

    private static final Cluster cluster = Cluster.current();
    private static final Producer<String, String> producer = cluster.producer();
    private static final List<CompletableFuture<Void>> running = new CopyOnWriteArrayList<>();
    private static volatile boolean ending;

    public static void main(String[] args) {
        Cluster.runAndExit(() -> {
            BufferedReader input = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
            try {
                fillTopics();
                startGroups();
                System.out.println("ready");
                if (input.readLine() == null) return;
                endGroups();
                Cluster.together(List.of(Scenes::resetToLatest, Scenes::awaitCompaction));
                System.out.println("ready");
                input.readLine();
            } finally {
                endGroups();
                remove();
            }
        });
    }

    private static void fillTopics() throws Exception {
        cluster.admin.createTopics(List.of(
            topic(FLOW),
            topic(TRIMMED),
            topic(EXPIRING).configs(Map.of("retention.ms", "86400000")),
            topic(COMPACTED).configs(Map.of("cleanup.policy", "compact", "segment.ms", "60000", "min.cleanable.dirty.ratio", "0.01"))))
            .all().get();

        // Compaction leaves offsets 0 to 9, 29 and 30. The last record closes the segment before it.
        for (int i = 0; i < 10; i++) sendAged(COMPACTED, "key-" + i, 20);
        for (int i = 10; i < 30; i++) sendAged(COMPACTED, "same", i < 20 ? 10 : 2);
        sendAged(COMPACTED, "last", 0);
        commit("scene-in-gap", COMPACTED, 15);
        commit("scene-on-survivor", COMPACTED, 29);

        sendAged(EXPIRING, null, 21);
        commit("scene-at-risk", EXPIRING, 0);

        Cluster.send(producer, TRIMMED, 100);
        commit("scene-skipping", TRIMMED, 10);
        cluster.admin.deleteRecords(Map.of(new TopicPartition(TRIMMED, 0), RecordsToDelete.beforeOffset(60))).all().get();

        Cluster.send(producer, FLOW, BACKLOG);
    }

    private static void startGroups() {
        repeat(() -> Cluster.send(producer, FLOW, 10), () -> { });
        Cluster.together(List.of(
            () -> read(join("scene-ok", BACKLOG, 500), 10),
            () -> read(assign("scene-spout", BACKLOG), 10),
            () -> read(join("scene-catching-up", 0, 40), 1),
            () -> read(join("scene-falling-behind", BACKLOG, 2), 1),
            () -> join("scene-stopped", 5, 1).close(),
            Scenes::stall,
            Scenes::neverCommit,
            Scenes::rewind,
            Scenes::blockRebalance));
    }

    /** Polls once a tick, and commits after so many polls. */
    private static void read(Consumer<String, String> consumer, int pollsPerCommit) {
        int[] polls = {0};
        repeat(() -> {
            consumer.poll(Cluster.POLL);
            if (++polls[0] % pollsPerCommit == 0) consumer.commitSync();
        }, consumer::close);
    }

    private static void stall() throws Exception {
        Consumer<String, String> consumer = join("scene-stalled", 5, 1);
        consumer.pause(consumer.assignment());
        read(consumer, 1);
    }

    private static void neverCommit() throws Exception {
        Consumer<String, String> consumer = cluster.consumer("scene-unknown");
        consumer.subscribe(List.of(FLOW));
        Cluster.await("scene-unknown to read", () -> !consumer.poll(Cluster.POLL).isEmpty());
        repeat(() -> consumer.poll(Cluster.POLL), consumer::close);
    }

    private static void rewind() throws Exception {
        Consumer<String, String> consumer = join("scene-rewound", BACKLOG, 1);
        TopicPartition partition = new TopicPartition(FLOW, 0);
        long first = consumer.position(partition), started = System.currentTimeMillis();
        repeat(() -> {
            consumer.poll(Cluster.POLL);
            // It goes forward for three seconds, and then much further back.
            long tenths = (System.currentTimeMillis() - started) / 100;
            consumer.seek(partition, first - tenths / 30 * 100 + tenths % 30);
            consumer.commitSync();
        }, consumer::close);
    }

    /** The first member stops polling, so the coordinator waits for it to rejoin when a second arrives. */
    private static void blockRebalance() throws Exception {
        String group = "scene-rebalancing";
        Consumer<String, String> hung = cluster.join(group, "classic", List.of(TRIMMED), Cluster.offsets(TRIMMED, 100));
        repeat(() -> { }, hung::close);
        Consumer<String, String> second = cluster.consumer(group, "client.id", group + "-2");
        second.subscribe(List.of(TRIMMED));
        repeat(() -> second.poll(Cluster.POLL), () -> {
            // A member cannot leave in the middle of joining.
            Cluster.await("the rebalance to end", () -> second.poll(Cluster.POLL).isEmpty() && !second.assignment().isEmpty());
            second.close();
        });
        Cluster.await("the rebalance to begin", () -> groups().stream().anyMatch(listed ->
            listed.groupId().equals(group) && listed.groupState().orElse(null) == GroupState.PREPARING_REBALANCE));
    }

    private static void resetToLatest() throws Exception {
        try (Consumer<String, String> consumer = cluster.consumer("scene-skipping", "auto.offset.reset", "latest")) {
            TopicPartition partition = new TopicPartition(TRIMMED, 0);
            consumer.assign(List.of(partition));
            Cluster.await("the reset", () -> consumer.poll(Cluster.POLL).isEmpty() && consumer.position(partition) == 100);
            consumer.commitSync();
        }
    }

    private static void awaitCompaction() throws Exception {
        TopicPartition partition = new TopicPartition(COMPACTED, 0);
        var afterOldest = Map.of(partition, OffsetSpec.forTimestamp(hoursAgo(15)));
        Cluster.await("compaction", () -> cluster.admin.listOffsets(afterOldest).partitionResult(partition).get().offset() == 29);
    }

    private static Consumer<String, String> join(String group, long offset, int recordsPerPoll) throws Exception {
        commit(group, FLOW, offset);
        Consumer<String, String> consumer = cluster.consumer(group,
            "max.poll.records", String.valueOf(recordsPerPoll), "max.partition.fetch.bytes", "16384");
        consumer.subscribe(List.of(FLOW));
        Cluster.await(group + " to read", () -> !consumer.poll(Cluster.POLL).isEmpty());
        consumer.commitSync();
        return consumer;
    }

    /** Reads without joining, as Storm and Flink do. */
    private static Consumer<String, String> assign(String group, long offset) throws Exception {
        commit(group, FLOW, offset);
        Consumer<String, String> consumer = cluster.consumer(group);
        consumer.assign(List.of(new TopicPartition(FLOW, 0)));
        return consumer;
    }

    private static void repeat(Cluster.Step step, Cluster.Step atEnd) {
        running.add(Cluster.inBackground(() -> {
            while (!ending) {
                step.run();
                Thread.sleep(TICK.toMillis());
            }
            atEnd.run();
        }));
    }

    private static void endGroups() {
        ending = true;
        running.forEach(CompletableFuture::join);
    }

    private static void remove() throws Exception {
        cluster.admin.deleteConsumerGroups(groups().stream().map(GroupListing::groupId).toList()).all().get();
        cluster.admin.deleteTopics(List.of(FLOW, TRIMMED, COMPACTED, EXPIRING)).all().get();
    }

    private static List<GroupListing> groups() throws Exception {
        return cluster.admin.listGroups().all().get().stream().filter(listed -> listed.groupId().startsWith(PREFIX)).toList();
    }

    private static NewTopic topic(String name) {
        return new NewTopic(name, 1, (short) 1);
    }

    private static void commit(String group, String topic, long offset) throws Exception {
        // A coordinator refuses a topic that it has not heard of yet.
        Cluster.await("a commit for " + group, () -> {
            cluster.admin.alterConsumerGroupOffsets(group, Cluster.offsets(topic, offset)).all().get();
            return true;
        });
    }

    private static void sendAged(String topic, String key, int hours) throws Exception {
        producer.send(new ProducerRecord<>(topic, 0, hoursAgo(hours), key, "value")).get();
    }

    private static long hoursAgo(int hours) {
        return STARTED - Duration.ofHours(hours).toMillis();
    }
}
