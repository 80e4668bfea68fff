import java.util.HashMap;
import java.util.Map;
import org.apache.kafka.clients.consumer.ConsumerPartitionAssignor;
import org.apache.kafka.common.Cluster;
import org.apache.kafka.common.TopicPartition;

/** For a group of one member. It knows only partition 0, however many the topic has. */
public final class FirstPartitionAssignor implements ConsumerPartitionAssignor {
    @Override
    public GroupAssignment assign(Cluster metadata, GroupSubscription group) {
        Map<String, Assignment> assignments = new HashMap<>();
        group.groupSubscription().forEach((member, subscription) -> assignments.put(
                member, new Assignment(subscription.topics().stream().map(topic -> new TopicPartition(topic, 0)).toList())));
        return new GroupAssignment(assignments);
    }

    @Override
    public String name() {
        return "first-partition";
    }
}
