import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.common.acl.AccessControlEntry;
import org.apache.kafka.common.acl.AclBinding;
import org.apache.kafka.common.acl.AclOperation;
import org.apache.kafka.common.acl.AclPermissionType;
import org.apache.kafka.common.resource.PatternType;
import org.apache.kafka.common.resource.ResourcePattern;
import org.apache.kafka.common.resource.ResourceType;

/** SeedThrowaway BOOTSTRAP [GROUP=USER...]: gives billing and each group a lag of 60, 50, 0, which its user may read. */
final class SeedThrowaway {
    private SeedThrowaway() {}

    public static void main(String[] args) {
        Cluster.runAndExit(() -> {
            Set<String> groups = new HashSet<>(Set.of("billing"));
            List<AclBinding> grants = new ArrayList<>();
            for (String reader : Arrays.copyOfRange(args, 1, args.length)) {
                String[] groupAndUser = reader.split("=", 2);
                groups.add(groupAndUser[0]);
                grants.add(describe(ResourceType.GROUP, groupAndUser[0], groupAndUser[1]));
                grants.add(describe(ResourceType.TOPIC, "orders", groupAndUser[1]));
            }

            Cluster cluster = new Cluster(args[0]);
            if (!grants.isEmpty()) cluster.admin.createAcls(Set.copyOf(grants)).all().get();
            cluster.createTopic("orders", 3, 1);
            try (Producer<String, String> producer = cluster.producer("enable.idempotence", "false")) {
                Cluster.send(producer, "orders", 100, 200, 300);
            }
            for (String group : groups) {
                cluster.admin.alterConsumerGroupOffsets(group, Cluster.offsets("orders", 40, 150, 300)).all().get();
            }
        });
    }

    private static AclBinding describe(ResourceType type, String name, String user) {
        return new AclBinding(
                new ResourcePattern(type, name, PatternType.LITERAL),
                new AccessControlEntry("User:" + user, "*", AclOperation.DESCRIBE, AclPermissionType.ALLOW));
    }
}
