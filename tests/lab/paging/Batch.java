import org.apache.kafka.clients.admin.OffsetSpec;

/** Jobs that arrive, drain their topic and leave. Only the full form plays them, so their times are not scaled. */
final class Batch {
    private static final double FIRST_RUN_AT = 10;
    private static final double DRAIN_SECONDS = 35;

    static void every(Scene scene, double period) throws Exception {
        prepare(scene);
        for (double at = FIRST_RUN_AT; ; at += period) runAt(scene, at);
    }

    /** Runs three times, three minutes apart, and never again. */
    static void missed(Scene scene) throws Exception {
        prepare(scene);
        runAt(scene, FIRST_RUN_AT);
        runAt(scene, FIRST_RUN_AT + 180);
        Play.sleepUntil(FIRST_RUN_AT + 360);
        scene.say("last-run");
        runAt(scene, FIRST_RUN_AT + 360);
    }

    private static void prepare(Scene scene) throws Exception {
        scene.createBusyTopic(1);
        try (var member = scene.member()) {
            scene.makeFirstCommit(member);
        }
        scene.say("ready");
    }

    private static void runAt(Scene scene, double time) throws Exception {
        Play.sleepUntil(time);
        long backlog = scene.offset(0, OffsetSpec.latest()) - scene.committed(0);
        try (var member = scene.member()) {
            Scene.await(scene.name + " to read", () -> !member.poll(Scene.POLL).isEmpty());
            var partition = scene.partition(0);
            Scene.read(member, Scene.RATE + backlog / DRAIN_SECONDS,
                    () -> member.currentLag(partition).orElse(1) > 0 || Play.clock() < time + DRAIN_SECONDS);
        }
    }
}
