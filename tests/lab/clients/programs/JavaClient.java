import java.lang.reflect.Method;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.Set;
import javax.security.auth.login.AppConfigurationEntry;
import javax.security.auth.login.Configuration;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;

/** JavaClient TASK ADDRESS GROUP: one task of trial.py, with any kafka-clients from 0.10.0 on. */
final class JavaClient {
    private static final String KAFKA = "org.apache.kafka.common.";
    private static final Properties SETTINGS = new Properties();

    private JavaClient() {}

    public static void main(String[] args) {
        SETTINGS.put("bootstrap.servers", args[1]);
        SETTINGS.put("group.id", args[2]);
        SETTINGS.put("enable.auto.commit", "false");
        SETTINGS.put("reconnect.backoff.ms", "1000");
        for (String part : List.of("key", "value")) {
            SETTINGS.put(part + ".serializer", KAFKA + "serialization.StringSerializer");
            SETTINGS.put(part + ".deserializer", KAFKA + "serialization.StringDeserializer");
        }
        try {
            System.out.println(switch (args[0]) {
                case "lag" -> lag();
                case "consume" -> consume();
                case "produce" -> produce();
                default -> logIn(args[0]);
            });
            System.exit(0);
        } catch (Exception failure) {
            failure.printStackTrace();
            System.exit(1);
        }
    }

    private static String lag() throws Exception {
        KafkaConsumer<String, String> consumer = new KafkaConsumer<>(SETTINGS);
        TopicPartition first = new TopicPartition("orders", 0);
        consumer.assign(List.of(first));
        Method single = removed("committed", TopicPartition.class);
        OffsetAndMetadata commit = single == null
                ? consumer.committed(Set.of(first)).get(first)
                : (OffsetAndMetadata) single.invoke(consumer, first);
        consumer.seekToEnd(List.of(first));
        return "lag " + (consumer.position(first) - commit.offset());
    }

    private static String consume() throws Exception {
        KafkaConsumer<String, String> consumer = new KafkaConsumer<>(SETTINGS);
        consumer.subscribe(List.of("orders"));
        Method poll = removed("poll", long.class);
        ConsumerRecords<?, ?> records;
        do {
            records = poll == null
                    ? consumer.poll(Duration.ofSeconds(1))
                    : (ConsumerRecords<?, ?>) poll.invoke(consumer, 1000L);
        } while (records.isEmpty());
        consumer.commitSync();
        return "consumed";
    }

    private static String produce() throws Exception {
        new KafkaProducer<String, String>(SETTINGS).send(new ProducerRecord<>("orders", 2, "k", "v")).get();
        return "produced";
    }

    private static String logIn(String mechanism) {
        String module = KAFKA + (mechanism.equals("PLAIN") ? "security.plain.Plain" : "security.scram.Scram");
        Configuration.setConfiguration(new Configuration() {
            @Override
            public AppConfigurationEntry[] getAppConfigurationEntry(String name) {
                return new AppConfigurationEntry[] {
                    new AppConfigurationEntry(
                            module + "LoginModule",
                            AppConfigurationEntry.LoginModuleControlFlag.REQUIRED,
                            Map.of("username", "app", "password", "app-secret"))
                };
            }
        });
        SETTINGS.put("security.protocol", "SASL_PLAINTEXT");
        SETTINGS.put("sasl.mechanism", mechanism);
        return "partitions " + new KafkaConsumer<>(SETTINGS).partitionsFor("orders").size();
    }

    /** A method of the consumer that 4.0 removed, or null from then on. */
    private static Method removed(String name, Class<?> parameter) {
        try {
            return KafkaConsumer.class.getMethod(name, parameter);
        } catch (NoSuchMethodException absent) {
            return null;
        }
    }
}
