import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.apache.kafka.clients.admin.ListTopicsOptions;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.common.ElectionType;
import org.apache.kafka.common.Node;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.TopicPartitionInfo;

/** Await gone ID: until the cluster has noticed that a broker died. Await back ID: until it has its old work again. */
final class Await {
    private static final Cluster cluster = Cluster.current();

    public static void main(String[] args) {
        Cluster.runAndExit(() -> {
            int broker = Integer.parseInt(args[1]);
            switch (args[0]) {
                case "gone" -> Cluster.await("broker " + broker + " to be dropped", () -> !listed(broker));
                case "back" -> Cluster.await("broker " + broker + " to catch up", () -> listed(broker) && restored(broker));
                default -> throw new IllegalArgumentException("gone ID | back ID");
            }
        });
    }

    private static boolean listed(int broker) throws Exception {
        return cluster.admin.describeCluster().nodes().get().stream().anyMatch(node -> node.id() == broker);
    }

    /** Whether the broker is in sync and leads what it first led. Asks for the elections that this needs. */
    private static boolean restored(int broker) throws Exception {
        Map<TopicPartition, TopicPartitionInfo> partitions = partitions();
        for (TopicPartitionInfo partition : partitions.values()) {
            boolean replica = partition.replicas().stream().anyMatch(node -> node.id() == broker);
            if (replica && partition.isr().stream().noneMatch(node -> node.id() == broker)) return false;
        }
        Set<TopicPartition> displaced = partitions.keySet().stream().filter(key -> {
            Node leader = partitions.get(key).leader();
            return partitions.get(key).replicas().get(0).id() == broker && (leader == null || leader.id() != broker);
        }).collect(Collectors.toSet());
        if (displaced.isEmpty()) {
            // Another broker may have given that metadata, so hear each leader itself.
            cluster.admin.listOffsets(partitions.keySet().stream().collect(Collectors.toMap(key -> key, key -> OffsetSpec.latest()))).all().get();
            return true;
        }
        cluster.admin.electLeaders(ElectionType.PREFERRED, displaced).partitions().get();
        return false;
    }

    private static Map<TopicPartition, TopicPartitionInfo> partitions() throws Exception {
        Set<String> names = cluster.admin.listTopics(new ListTopicsOptions().listInternal(true)).names().get();
        Map<TopicPartition, TopicPartitionInfo> partitions = new HashMap<>();
        cluster.admin.describeTopics(names).allTopicNames().get().forEach((name, topic) ->
            topic.partitions().forEach(partition -> partitions.put(new TopicPartition(name, partition.partition()), partition)));
        return partitions;
    }
}
