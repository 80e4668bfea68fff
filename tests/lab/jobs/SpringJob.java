import java.util.List;
import java.util.stream.Collectors;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.ImportAutoConfiguration;
import org.springframework.boot.autoconfigure.kafka.KafkaAutoConfiguration;
import org.springframework.kafka.core.ConsumerFactory;

/** Prints "= KEY=VALUE" for each setting that Spring Boot would give a consumer. It connects to nothing. */
@ImportAutoConfiguration(KafkaAutoConfiguration.class)
final class SpringJob {
    public static void main(String[] args) {
        try (var context = SpringApplication.run(SpringJob.class)) {
            ConsumerFactory<?, ?> factory = context.getBean(ConsumerFactory.class);
            factory.getConfigurationProperties().forEach((key, value) -> System.out.println("= " + key + "=" + text(value)));
        }
    }

    private static String text(Object value) {
        return value instanceof List<?> list ? list.stream().map(String::valueOf).collect(Collectors.joining(",")) : "" + value;
    }
}
