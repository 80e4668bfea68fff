import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import org.apache.kafka.clients.admin.NewPartitions;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRecords;

/** Consumers that go wrong. Those that do so after the clock has started say "fault" at that moment. */
final class Faulty {
    static void pinned(Scene scene) throws Exception {
        scene.createBusyTopic(3);
        var member = scene.ready(scene.member());
        Scene.readUntil(member, scene.plan.faultAt());
        scene.sendBad(1);
        scene.say("fault");
        retryBadRecord(scene, member, 1, () -> true);
    }

    static void stuckAtStart(Scene scene, double recoversAt) throws Exception {
        scene.createBusyTopic(1);
        var member = scene.member();
        scene.makeFirstCommit(member);
        Long bad = scene.sendBad(0);
        retryBadRecord(scene, member, 0, () -> !bad.equals(scene.committed(0)));
        scene.say("ready");
        retryBadRecord(scene, member, 0, () -> Play.clock() < recoversAt);
        scene.say("recovery");
        Scene.readUntil(member, Scene.NEVER);
    }

    /** Goes back to the bad record every two seconds, and meanwhile reads the other partitions. */
    private static void retryBadRecord(Scene scene, Consumer<String, String> member, int partition, Callable<Boolean> goesOn)
            throws Exception {
        var pinned = scene.partition(partition);
        while (goesOn.call()) {
            for (long retryAt = System.nanoTime() + 2_000_000_000L; System.nanoTime() < retryAt; ) {
                for (var record : member.poll(Scene.POLL).records(pinned)) {
                    if (!record.value().equals(Scene.BAD)) continue;
                    member.seek(pinned, record.offset());
                    member.pause(List.of(pinned));
                }
            }
            member.resume(member.paused());
        }
    }

    static void exits(Scene scene) throws Exception {
        scene.createBusyTopic(2);
        endAtFault(scene, scene.member());
    }

    static void jobDead(Scene scene) throws Exception {
        scene.createBusyTopic(2);
        endAtFault(scene, scene.job(scene.commitInterval(), scene.partition(0), scene.partition(1)));
    }

    private static void endAtFault(Scene scene, Consumer<String, String> consumer) throws Exception {
        Scene.readUntil(scene.ready(consumer), scene.plan.faultAt());
        consumer.close();
        scene.say("fault");
    }

    /** Each instance joins, meets the bad record, gives up after a while, and leaves. */
    static void crashLoop(Scene scene) throws Exception {
        scene.createBusyTopic(1);
        var member = scene.ready(scene.manualMember());
        Play.inBackground(() -> {
            Play.sleepUntil(scene.plan.faultAt());
            scene.sendBad(0);
            scene.say("fault");
        });
        while (true) {
            for (var records = member.poll(Scene.POLL); !holdsBad(records); records = member.poll(Scene.POLL)) {
                if (!records.isEmpty()) member.commitSync();
            }
            Play.sleep(Math.max(3, scene.scaled(12)));
            member.close();
            Play.sleep(Math.max(4, scene.scaled(22)));
            member = scene.manualMember();
        }
    }

    private static boolean holdsBad(ConsumerRecords<String, String> records) {
        for (var record : records) {
            if (record.value().equals(Scene.BAD)) return true;
        }
        return false;
    }

    static void neverCommits(Scene scene) throws Exception {
        scene.createBusyTopic(2);
        var member = scene.manualMember();
        Scene.await(scene.name + " to read", () -> !member.poll(Scene.POLL).isEmpty());
        scene.say("ready");
        Scene.readUntil(member, Scene.NEVER);
    }

    /** The topic gains a partition, and the group's assignor gives it to nobody. */
    static void unread(Scene scene) throws Exception {
        scene.createBusyTopic(1);
        missNewPartition(scene, scene.member("partition.assignment.strategy", FirstPartitionAssignor.class.getName()));
    }

    static void unreadByJob(Scene scene) throws Exception {
        scene.createBusyTopic(1);
        missNewPartition(scene, scene.job(scene.commitInterval(), scene.partition(0)));
    }

    private static void missNewPartition(Scene scene, Consumer<String, String> consumer) throws Exception {
        Scene.readUntil(scene.ready(consumer), scene.plan.faultAt());
        scene.admin.createPartitions(Map.of(scene.name, NewPartitions.increaseTo(2))).all().get();
        scene.feed(1);
        scene.say("fault");
        Scene.read(consumer, Scene.FULL_SPEED, () -> consumer.assignment().size() <= 1);
        throw new IllegalStateException(scene.name + " found the new partition");
    }

    static void slow(Scene scene) throws Exception {
        scene.createBusyTopic(1);
        var member = scene.ready(scene.member());
        Scene.readUntil(member, scene.plan.faultAt());
        scene.say("fault");
        Scene.read(member, 0.4 * Scene.RATE, () -> true);
    }
}
