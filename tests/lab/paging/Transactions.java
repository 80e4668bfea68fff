import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.admin.AlterConfigOp;
import org.apache.kafka.clients.admin.ConfigEntry;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.common.config.ConfigResource;

/** Consumers that a transaction blocks, and those whose lag is only a transaction's marker. */
final class Transactions {
    private static final String[] READ_COMMITTED = {"isolation.level", "read_committed"};

    /** A producer never ends its transaction, while another one goes on writing. */
    static void blocked(Scene scene) throws Exception {
        scene.createBusyTopic(1);
        var sender = transactional(scene);
        var member = scene.ready(scene.member(READ_COMMITTED));
        Scene.readUntil(member, scene.plan.faultAt());
        sender.beginTransaction();
        scene.send(sender, 0, 1);
        scene.say("fault");
        Scene.readUntil(member, Scene.NEVER);
    }

    /** An instance dies with its commit in an open transaction, so its successor joins and gets no position. */
    static void cannotStart(Scene scene) throws Exception {
        scene.createBusyTopic(1);
        var sender = transactional(scene);
        try (var member = scene.ready(scene.manualMember(READ_COMMITTED))) {
            while (true) {
                Scene.readUntil(member, Math.max(0, Play.clock()) + scene.commitInterval());
                sender.beginTransaction();
                var position = new OffsetAndMetadata(member.position(scene.partition(0)));
                sender.sendOffsetsToTransaction(Map.of(scene.partition(0), position), member.groupMetadata());
                if (Play.clock() >= scene.plan.faultAt()) break;
                sender.commitTransaction();
            }
        }
        scene.say("fault");
        var successor = scene.member(READ_COMMITTED);
        while (successor.poll(Scene.POLL).isEmpty()) Play.sleep(1);
        throw new IllegalStateException(scene.name + " started in spite of the pending commit");
    }

    /** Idle for longer than the stall time; then one more transaction comes, which it reads. */
    static void marker(Scene scene) throws Exception {
        var sender = transactional(scene);
        var member = runUntilIdle(scene, sender);
        commitEachRecordUntil(scene, member, scene.plan.faultAt() + scene.scaled(700));
        sendTransaction(scene, sender);
        commitEachRecordUntil(scene, member, Scene.NEVER);
    }

    static void markerAtStart(Scene scene) throws Exception {
        commitEachRecordUntil(scene, readFirstTransaction(scene, transactional(scene)), Scene.NEVER);
    }

    static void markerThenStuck(Scene scene) throws Exception {
        var sender = transactional(scene);
        var member = runUntilIdle(scene, sender);
        commitEachRecordUntil(scene, member, scene.plan.faultAt() + scene.scaled(370));
        member.pause(member.assignment());
        scene.say("fault");
        while (true) {
            sendTransaction(scene, sender);
            Scene.readUntil(member, Play.clock() + scene.commitInterval());
        }
    }

    static void markerExpired(Scene scene) throws Exception {
        var member = runUntilIdle(scene, transactional(scene));
        commitEachRecordUntil(scene, member, scene.plan.faultAt() + scene.scaled(60));
        var brief = new AlterConfigOp(new ConfigEntry("retention.ms", "1000"), AlterConfigOp.OpType.SET);
        var topic = new ConfigResource(ConfigResource.Type.TOPIC, scene.name);
        scene.admin.incrementalAlterConfigs(Map.of(topic, List.of(brief))).all().get();
        Scene.await("retention to delete the marker", () -> {
            member.poll(Scene.POLL);
            return scene.offset(0, OffsetSpec.earliest()) == scene.committed(0) + 1;
        });
        scene.say("expired");
        commitEachRecordUntil(scene, member, Scene.NEVER);
    }

    private static Producer<String, String> transactional(Scene scene) {
        var sender = Scene.producer(scene.plan, "transactional.id", scene.name, "transaction.timeout.ms", "3600000");
        sender.initTransactions();
        return sender;
    }

    private static void sendTransaction(Scene scene, Producer<String, String> sender) throws Exception {
        sender.beginTransaction();
        scene.send(sender, 0, Scene.RATE);
        sender.commitTransaction();
    }

    private static Consumer<String, String> readFirstTransaction(Scene scene, Producer<String, String> sender) throws Exception {
        scene.createTopic(1);
        sendTransaction(scene, sender);
        var member = scene.manualMember(READ_COMMITTED);
        Scene.await(scene.name + " to read", () -> commitEachRecord(scene, member));
        scene.say("ready");
        return member;
    }

    private static Consumer<String, String> runUntilIdle(Scene scene, Producer<String, String> sender) throws Exception {
        var member = readFirstTransaction(scene, sender);
        while (Play.clock() < scene.plan.faultAt()) {
            sendTransaction(scene, sender);
            commitEachRecordUntil(scene, member, Math.max(0, Play.clock()) + scene.commitInterval());
        }
        return member;
    }

    private static void commitEachRecordUntil(Scene scene, Consumer<String, String> member, double time) {
        while (Play.clock() < time) commitEachRecord(scene, member);
    }

    /** Commits the last record's offset plus one, as most frameworks do, which leaves the marker as lag. */
    private static boolean commitEachRecord(Scene scene, Consumer<String, String> member) {
        var records = member.poll(Scene.POLL).records(scene.partition(0));
        if (records.isEmpty()) return false;
        member.commitSync(Map.of(scene.partition(0), new OffsetAndMetadata(records.get(records.size() - 1).offset() + 1)));
        return true;
    }
}
