import java.lang.reflect.Method;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Path;

/** JarRanges CLIENTS-JAR...: prints a line for each kafka-clients, with KEY=MIN-MAX for each of its APIs. */
final class JarRanges {
    private static final String PROTOCOL = "org.apache.kafka.common.protocol.";

    private JarRanges() {}

    public static void main(String[] args) throws Exception {
        for (String jar : args) {
            URL[] path = {Path.of(jar).toUri().toURL()};
            try (URLClassLoader loader = new URLClassLoader(path)) {
                for (Object api : loader.loadClass(PROTOCOL + "ApiKeys").getEnumConstants()) {
                    short key = api.getClass().getField("id").getShort(api);
                    System.out.print(key + "=" + range(loader, api, key) + " ");
                }
                System.out.println();
            }
        }
    }

    private static String range(ClassLoader loader, Object api, short key) throws Exception {
        Class<?> type = api.getClass();
        Method latest = method(type, "latestVersion");
        if (latest == null) {
            Class<?> utils = loader.loadClass(PROTOCOL + "ProtoUtils");
            return "0-" + method(utils, "latestVersion", int.class).invoke(null, key);
        }
        // From 3.5 on, the last version may be a draft, which is neither sent nor accepted.
        Method released = method(type, "latestVersion", boolean.class);
        Object max = released == null ? latest.invoke(api) : released.invoke(api, false);
        return method(type, "oldestVersion").invoke(api) + "-" + max;
    }

    private static Method method(Class<?> type, String name, Class<?>... parameters) {
        try {
            return type.getMethod(name, parameters);
        } catch (NoSuchMethodException absent) {
            return null;
        }
    }
}
