import java.time.Duration;
import java.util.ArrayDeque;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.atomic.AtomicBoolean;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.producer.ProducerRecord;

/** Consumers that are well, however they may look. */
final class Healthy {
    private static final double DRAIN_RATE = 1.4 * Scene.RATE;

    static void steady(Scene scene, String protocol) throws Exception {
        scene.createBusyTopic(2);
        Scene.readUntil(scene.ready(scene.member("group.protocol", protocol)), Scene.NEVER);
    }

    static void checkpoints(Scene scene) throws Exception {
        scene.createBusyTopic(2);
        Scene.readUntil(scene.ready(scene.job(scene.scaled(180), scene.partition(0), scene.partition(1))), Scene.NEVER);
    }

    static void abandoned(Scene scene) throws Exception {
        scene.createBusyTopic(1);
        try (var member = scene.member()) {
            scene.makeFirstCommit(member);
        }
        scene.say("ready");
    }

    /** The one record takes so long to process that every channel sees it wait. */
    static void quiet(Scene scene) throws Exception {
        scene.createTopic(1);
        scene.send(scene.producer, 0, 1);
        var member = scene.ready(scene.member());
        Scene.readUntil(member, scene.plan.faultAt() + scene.scaled(530));
        scene.send(scene.producer, 0, 1);
        Scene.read(member, 1 / scene.scaled(60), () -> true);
    }

    static void pauses(Scene scene) throws Exception {
        scene.createBusyTopic(1);
        var member = scene.ready(scene.member());
        Scene.readUntil(member, scene.plan.faultAt());
        Play.sleep(scene.scaled(180));
        scene.say("turn");
        Scene.read(member, DRAIN_RATE, () -> true);
    }

    static void oldTimes(Scene scene) throws Exception {
        scene.createTopic(1);
        Scene.eachSecond(() -> true, () -> {
            long stamp = System.currentTimeMillis() - Duration.ofDays(2).toMillis();
            for (int i = 0; i < Scene.RATE; i++) scene.producer.send(new ProducerRecord<>(scene.name, 0, stamp + i, null, "old"));
        });
        Scene.readUntil(scene.ready(scene.member()), Scene.NEVER);
    }

    /** The new log is at once longer than the old one, and the new commit far below the old one. */
    static void recreated(Scene scene) throws Exception {
        double recreateAt = scene.plan.faultAt() + scene.scaled(55);
        scene.createTopic(1);
        try (var sender = Scene.producer(scene.plan); var member = scene.member()) {
            Thread feed = Scene.eachSecond(() -> Play.clock() < recreateAt, () -> scene.send(sender, 0, Scene.RATE));
            Scene.readUntil(scene.ready(member), recreateAt);
            feed.join();
        }
        long oldEnd = scene.offset(0, OffsetSpec.latest());
        scene.say("deleting");
        scene.admin.deleteTopics(List.of(scene.name)).all().get();
        Scene.await("the commit to go with its topic", () -> scene.committed(0) == null);
        scene.createTopic(1);
        var sender = Scene.producer(scene.plan);
        scene.send(sender, 0, oldEnd + 100);
        Scene.eachSecond(() -> true, () -> scene.send(sender, 0, Scene.RATE));
        var member = scene.member();
        scene.makeFirstCommit(member);
        scene.say("recreated");
        Scene.read(member, DRAIN_RATE, () -> true);
    }

    /** Three instances are replaced one by one, again and again, for longer than the stall time. */
    static void rollingDeploy(Scene scene) throws Exception {
        scene.createBusyTopic(3);
        Queue<Play.Step> stops = new ArrayDeque<>();
        for (int i = 0; i < 3; i++) stops.add(startInstance(scene));
        Scene.await(scene.name + " to commit",
                () -> scene.committed(0) != null && scene.committed(1) != null && scene.committed(2) != null);
        scene.say("ready");
        Play.sleepUntil(scene.plan.faultAt());
        double pause = Math.max(4, scene.scaled(11));
        while (Play.clock() < scene.plan.faultAt() + scene.scaled(400)) {
            stops.remove().run();
            Play.sleep(pause);
            stops.add(startInstance(scene));
            Play.sleep(pause);
        }
    }

    /** Returns the step that stops it. */
    private static Play.Step startInstance(Scene scene) {
        AtomicBoolean runs = new AtomicBoolean(true);
        Thread instance = Play.inBackground(() -> {
            try (var member = scene.member()) {
                Scene.read(member, Scene.FULL_SPEED, runs::get);
            }
        });
        return () -> {
            runs.set(false);
            instance.join();
        };
    }
}
