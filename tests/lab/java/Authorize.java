import java.io.PrintWriter;
import java.net.InetAddress;
import java.util.List;
import java.util.Map;
import java.util.Random;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.acl.AclOperation;
import org.apache.kafka.common.acl.AclPermissionType;
import org.apache.kafka.common.metrics.Metrics;
import org.apache.kafka.common.metrics.internals.PluginMetricsImpl;
import org.apache.kafka.common.network.ClientInformation;
import org.apache.kafka.common.network.ListenerName;
import org.apache.kafka.common.protocol.ApiKeys;
import org.apache.kafka.common.requests.RequestContext;
import org.apache.kafka.common.requests.RequestHeader;
import org.apache.kafka.common.resource.PatternType;
import org.apache.kafka.common.resource.ResourcePattern;
import org.apache.kafka.common.resource.ResourceType;
import org.apache.kafka.common.security.auth.SecurityProtocol;
import org.apache.kafka.common.utils.internals.SecurityUtils;
import org.apache.kafka.metadata.authorizer.StandardAcl;
import org.apache.kafka.metadata.authorizer.StandardAuthorizer;
import org.apache.kafka.server.authorizer.Action;

/** Authorize SEED SETS: prints random sets of ACLs, and the verdicts of Kafka's authorizer on requests. */
public final class Authorize {
  private static final List<String> NAMES = List.of("a", "ab", "abc", "aB", "b", "a*", "*a", "\u00e9");
  private static final List<String> PATTERNS = List.of("a", "ab", "abc", "aB", "b", "a*", "*", "*", "\u00e9");
  private static final List<String> USERS = List.of("User:ann", "User:Ann", "Group:ann", "User:CN=a:b,O=c");
  private static final List<String> PRINCIPALS = List.of(
      "User:ann", "User:ann", "User:Ann", "user:ann", "Group:ann", "Group:*", "User:*", "User:*", "User:CN=a:b,O=c");
  private static final List<String> ADDRESSES = List.of("10.0.0.1", "10.0.1.1", "::1", "2001:db8::1");
  private static final List<String> HOSTS = List.of(
      "*", "*", "*", "*", "*", "*", "10.0.0.1", "10.0.0.0/24", "::1", "0:0:0:0:0:0:0:1", "2001:db8::/32", "localhost");
  private static final List<AclOperation> ASKED =
      List.of(AclOperation.READ, AclOperation.DESCRIBE, AclOperation.DESCRIBE_CONFIGS);
  private static final List<AclOperation> GRANTED = List.of(
      AclOperation.ALL, AclOperation.ALL, AclOperation.READ, AclOperation.WRITE, AclOperation.CREATE, AclOperation.DELETE,
      AclOperation.ALTER, AclOperation.DESCRIBE, AclOperation.DESCRIBE_CONFIGS, AclOperation.ALTER_CONFIGS);
  private static final List<ResourceType> TYPES = List.of(ResourceType.TOPIC, ResourceType.GROUP);

  private static final PrintWriter OUT = new PrintWriter(System.out, false, java.nio.charset.StandardCharsets.UTF_8);
  private static Random random;

  private Authorize() {}

  public static void main(String[] arguments) throws Exception {
    random = new Random(Long.parseLong(arguments[0]));
    for (int set = Integer.parseInt(arguments[1]); set > 0; set--) {
      try (StandardAuthorizer authorizer = new StandardAuthorizer(); Metrics metrics = new Metrics()) {
        String everyone = String.valueOf(random.nextInt(3) == 0);
        authorizer.configure(Map.of("allow.everyone.if.no.acl.found", everyone));
        authorizer.withPluginMetrics(new PluginMetricsImpl(metrics, Map.of()));
        authorizer.completeInitialLoad();
        print("set", everyone);
        for (int count = random.nextInt(24); count > 0; count--) {
          add(authorizer);
        }
        for (int count = 40; count > 0; count--) {
          ask(authorizer);
        }
      }
    }
    OUT.flush();
  }

  private static void add(StandardAuthorizer authorizer) {
    StandardAcl acl = new StandardAcl(
        pick(TYPES), pick(PATTERNS), pick(List.of(PatternType.LITERAL, PatternType.PREFIXED)), pick(PRINCIPALS),
        pick(HOSTS), pick(GRANTED), random.nextInt(4) == 0 ? AclPermissionType.DENY : AclPermissionType.ALLOW);
    try {
      authorizer.addAcl(Uuid.randomUuid(), acl);
    } catch (RuntimeException repeated) {
      return;
    }
    print("acl", acl.resourceType(), acl.patternType(), acl.resourceName(), acl.principal(), acl.host(),
        acl.operation().code(), acl.permissionType());
  }

  private static void ask(StandardAuthorizer authorizer) throws Exception {
    String user = pick(USERS);
    String address = pick(ADDRESSES);
    RequestContext context = new RequestContext(
        new RequestHeader(ApiKeys.METADATA, (short) 1, "", 0), "", InetAddress.getByName(address),
        SecurityUtils.parseKafkaPrincipal(user), new ListenerName("L"), SecurityProtocol.PLAINTEXT,
        ClientInformation.EMPTY, false);
    ResourcePattern resource = new ResourcePattern(pick(TYPES), pick(NAMES), PatternType.LITERAL);
    Action action = new Action(pick(ASKED), resource, 1, false, false);
    print("ask", user, address, action.operation().code(), resource.resourceType(), resource.name(),
        authorizer.authorize(context, List.of(action)).get(0));
  }

  private static <T> T pick(List<T> choices) {
    return choices.get(random.nextInt(choices.size()));
  }

  private static void print(Object... fields) {
    OUT.println(String.join("\t", java.util.Arrays.stream(fields).map(String::valueOf).toList()));
  }
}
