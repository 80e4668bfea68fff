import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;
import java.util.List;

/**
 * Plays scenes for scripts/score-paging, each in a group and on a topic of its own name.
 *
 * <p>A line of output is a group, an event and perhaps details. Each scene says "ready". The first line of input then
 * starts the clock, and the second asks each for Kafka's own view of its group. It exits when input ends.
 */
final class Play {
    /** What the script sets. Times are seconds on the clock, and the scale shortens the scenes' own durations. */
    record Plan(String bootstrap, int zookeeperPort, double scale, double faultAt, double restartAt) {}

    interface Step {
        void run() throws Exception;
    }

    private static volatile Long startedNanos;

    public static void main(String[] args) {
        inBackground(() -> {
            Plan plan = new Plan(args[0], Integer.parseInt(args[1]), Double.parseDouble(args[2]),
                    Double.parseDouble(args[3]), Double.parseDouble(args[4]));
            Scene.Shared shared = new Scene.Shared(plan);
            List<Scene> scenes = List.of(args).subList(5, args.length).stream().map(name -> new Scene(name, shared)).toList();
            for (Scene scene : scenes) inBackground(() -> play(scene));

            BufferedReader input = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
            if (input.readLine() != null) startedNanos = System.nanoTime();
            while (input.readLine() != null) {
                for (Scene scene : scenes) scene.say("truth " + scene.truth());
            }
            Runtime.getRuntime().halt(0);
        });
    }

    private static void play(Scene scene) throws Exception {
        switch (scene.name) {
            case "pinned" -> Faulty.pinned(scene);
            case "stuck-at-start" -> Faulty.stuckAtStart(scene, Scene.NEVER);
            case "recovers" -> Faulty.stuckAtStart(scene, scene.plan.restartAt() + 2);
            case "exits" -> Faulty.exits(scene);
            case "crash-loop" -> Faulty.crashLoop(scene);
            case "never-commits" -> Faulty.neverCommits(scene);
            case "storm-pinned" -> Storm.pinned(scene);
            case "job-dead" -> Faulty.jobDead(scene);
            case "unread" -> Faulty.unread(scene);
            case "unread-by-job" -> Faulty.unreadByJob(scene);
            case "slow" -> Faulty.slow(scene);
            case "blocked" -> Transactions.blocked(scene);
            case "cannot-start" -> Transactions.cannotStart(scene);
            case "marker" -> Transactions.marker(scene);
            case "marker-at-start" -> Transactions.markerAtStart(scene);
            case "marker-then-stuck" -> Transactions.markerThenStuck(scene);
            case "marker-expired" -> Transactions.markerExpired(scene);
            case "batch" -> Batch.every(scene, 180);
            case "batch-seldom" -> Batch.every(scene, 420);
            case "batch-missed" -> Batch.missed(scene);
            case "pauses" -> Healthy.pauses(scene);
            case "old-times" -> Healthy.oldTimes(scene);
            case "recreated" -> Healthy.recreated(scene);
            case "steady" -> Healthy.steady(scene, "classic");
            case "steady-modern" -> Healthy.steady(scene, "consumer");
            case "checkpoints" -> Healthy.checkpoints(scene);
            case "quiet" -> Healthy.quiet(scene);
            case "abandoned" -> Healthy.abandoned(scene);
            case "rolling-deploy" -> Healthy.rollingDeploy(scene);
            default -> throw new IllegalArgumentException("there is no scene " + scene.name);
        }
    }

    /** Seconds since the clock started; negative until then. */
    static double clock() {
        Long started = startedNanos;
        return started == null ? -1 : (System.nanoTime() - started) / 1e9;
    }

    static void sleep(double seconds) throws InterruptedException {
        Thread.sleep((long) (seconds * 1000));
    }

    static void sleepUntil(double time) throws InterruptedException {
        while (clock() < time) sleep(0.25);
    }

    /** Any failure ends the program, since a scene that broke would be scored as lagprobe's fault. */
    static Thread inBackground(Step step) {
        Thread thread = new Thread(() -> {
            try {
                step.run();
            } catch (Throwable failure) {
                failure.printStackTrace();
                Runtime.getRuntime().halt(1);
            }
        });
        thread.start();
        return thread;
    }
}
