import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.function.BooleanSupplier;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.RetriableException;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.apache.kafka.common.serialization.StringSerializer;

/** One group and its topic, and the steps that scenes share. */
final class Scene {
    static final double NEVER = Double.POSITIVE_INFINITY;
    static final double FULL_SPEED = Double.POSITIVE_INFINITY;
    /** Records a second, for each partition that is fed. */
    static final int RATE = 5;
    static final String BAD = "bad";
    static final Duration POLL = Duration.ofMillis(500);

    /** The clients that all scenes use, to spare the processor. */
    static final class Shared {
        final Play.Plan plan;
        final Admin admin;
        final Producer<String, String> producer;

        Shared(Play.Plan plan) {
            this.plan = plan;
            admin = Admin.create(config(plan));
            producer = producer(plan, "linger.ms", "50");
        }
    }

    final String name;
    final Play.Plan plan;
    final Admin admin;
    final Producer<String, String> producer;

    Scene(String name, Shared shared) {
        this.name = name;
        plan = shared.plan;
        admin = shared.admin;
        producer = shared.producer;
    }

    /** Settings are given as key, value, key, value. */
    private static Map<String, Object> config(Play.Plan plan, String... settings) {
        Map<String, Object> config = new HashMap<>(Map.of("bootstrap.servers", plan.bootstrap(), "enable.metrics.push", "false"));
        for (int i = 0; i < settings.length; i += 2) config.put(settings[i], settings[i + 1]);
        return config;
    }

    static Producer<String, String> producer(Play.Plan plan, String... settings) {
        Map<String, Object> config = config(plan, settings);
        // With more in flight, a retry while a new topic gets its leader can stall on sequence numbers.
        config.put("max.in.flight.requests.per.connection", "1");
        return new KafkaProducer<>(config, new StringSerializer(), new StringSerializer());
    }

    static void await(String what, Callable<Boolean> condition) throws Exception {
        long deadline = System.nanoTime() + Duration.ofMinutes(3).toNanos();
        while (true) {
            try {
                if (condition.call()) return;
            } catch (ExecutionException failure) {
                if (!(failure.getCause() instanceof RetriableException)) throw failure;
            }
            if (System.nanoTime() > deadline) throw new IllegalStateException("gave up waiting for " + what);
            Play.sleep(0.2);
        }
    }

    void say(String event) {
        System.out.println(name + " " + event);
    }

    /** A duration of the full form, in the form that is being played. */
    double scaled(double seconds) {
        return seconds * plan.scale();
    }

    /** Kafka's default of 5 s, or less in the short form. */
    double commitInterval() {
        return Math.max(1, scaled(5));
    }

    TopicPartition partition(int number) {
        return new TopicPartition(name, number);
    }

    void createTopic(int partitions) throws Exception {
        admin.createTopics(List.of(new NewTopic(name, partitions, (short) 1))).all().get();
    }

    /** Creates the topic, and writes to each partition for ever. */
    void createBusyTopic(int partitions) throws Exception {
        createTopic(partitions);
        for (int number = 0; number < partitions; number++) feed(number);
    }

    void feed(int partition) {
        eachSecond(() -> true, () -> send(producer, partition, RATE));
    }

    /** All scenes write at the turn of the second, so that one request carries their records. */
    static Thread eachSecond(BooleanSupplier goesOn, Play.Step step) {
        return Play.inBackground(() -> {
            while (goesOn.getAsBoolean()) {
                step.run();
                Thread.sleep(1000 - System.currentTimeMillis() % 1000);
            }
        });
    }

    void send(Producer<String, String> sender, int partition, long count) throws Exception {
        for (long i = 1; i < count; i++) sender.send(new ProducerRecord<>(name, partition, null, "good"));
        sender.send(new ProducerRecord<>(name, partition, null, "good")).get();
    }

    /** Returns its offset. */
    long sendBad(int partition) throws Exception {
        return producer.send(new ProducerRecord<>(name, partition, null, BAD)).get().offset();
    }

    private Consumer<String, String> consumer(double commitEvery, String... settings) {
        Map<String, Object> config = config(plan, settings);
        config.putAll(Map.of("group.id", name, "auto.offset.reset", "earliest", "max.poll.records", RATE,
                "fetch.max.wait.ms", 2000, "enable.auto.commit", commitEvery != NEVER));
        if (commitEvery != NEVER) config.put("auto.commit.interval.ms", (int) (commitEvery * 1000));
        return new KafkaConsumer<>(config, new StringDeserializer(), new StringDeserializer());
    }

    /** A member that commits by itself, as most do. */
    Consumer<String, String> member(String... settings) {
        Consumer<String, String> member = consumer(commitInterval(), settings);
        member.subscribe(List.of(name));
        return member;
    }

    /** A member that commits only when it is told to. */
    Consumer<String, String> manualMember(String... settings) {
        Consumer<String, String> member = consumer(NEVER, settings);
        member.subscribe(List.of(name));
        return member;
    }

    /** Commits without ever joining, as Flink does. */
    Consumer<String, String> job(double commitEvery, TopicPartition... partitions) {
        Consumer<String, String> job = consumer(commitEvery);
        job.assign(List.of(partitions));
        return job;
    }

    /** Reads its first records, and commits on every partition. */
    void makeFirstCommit(Consumer<String, String> consumer) throws Exception {
        await(name + " to read", () -> !consumer.poll(POLL).isEmpty());
        consumer.assignment().forEach(consumer::position);
        consumer.commitSync();
    }

    Consumer<String, String> ready(Consumer<String, String> consumer) throws Exception {
        makeFirstCommit(consumer);
        say("ready");
        return consumer;
    }

    static void read(Consumer<String, String> consumer, double perSecond, BooleanSupplier goesOn) throws InterruptedException {
        while (goesOn.getAsBoolean()) Play.sleep(consumer.poll(POLL).count() / perSecond);
    }

    static void readUntil(Consumer<String, String> consumer, double time) throws InterruptedException {
        read(consumer, FULL_SPEED, () -> Play.clock() < time);
    }

    long offset(int partition, OffsetSpec which) throws Exception {
        return admin.listOffsets(Map.of(partition(partition), which)).partitionResult(partition(partition)).get().offset();
    }

    /** Null if there is none. */
    Long committed(int partition) throws Exception {
        OffsetAndMetadata commit = admin.listConsumerGroupOffsets(name).partitionsToOffsetAndMetadata().get().get(partition(partition));
        return commit == null ? null : commit.offset();
    }

    String truth() throws Exception {
        var group = admin.describeConsumerGroups(List.of(name)).all().get().get(name);
        StringBuilder text = new StringBuilder("members " + group.members().size());
        int partitions = admin.describeTopics(List.of(name)).allTopicNames().get().get(name).partitions().size();
        for (int number = 0; number < partitions; number++) {
            Long commit = committed(number);
            text.append("; partition %d: commit %s, log %d to %d".formatted(number, commit == null ? "none" : commit,
                    offset(number, OffsetSpec.earliest()), offset(number, OffsetSpec.latest())));
        }
        return text.toString();
    }
}
