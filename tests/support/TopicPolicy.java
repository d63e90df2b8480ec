import java.util.Map;
import java.util.Set;
import org.apache.kafka.common.errors.PolicyViolationException;
import org.apache.kafka.server.policy.AlterConfigPolicy;
import org.apache.kafka.server.policy.CreateTopicPolicy;

/** A managed service's limits. A topic may also not have a setting that its name holds. */
public class TopicPolicy implements CreateTopicPolicy, AlterConfigPolicy {
    private static final String SIZE = "max.message.bytes";
    private static final Set<String> ALLOWED = Set.of(
        SIZE, "cleanup.policy", "message.timestamp.type", "retention.bytes", "retention.ms");

    public void validate(CreateTopicPolicy.RequestMetadata request) {
        check(request.topic(), request.configs());
    }

    public void validate(AlterConfigPolicy.RequestMetadata request) {
        check(request.resource().name(), request.configs());
    }

    private void check(String topic, Map<String, String> settings) {
        if (topic.startsWith("__")) { // the broker's own
            return;
        }
        settings.forEach((key, value) -> {
            boolean tooLarge = key.equals(SIZE) && Long.parseLong(value) > 8 << 20;
            if (tooLarge || !ALLOWED.contains(key) || topic.contains(key)) {
                throw new PolicyViolationException("Not on this plan.");
            }
        });
    }

    public void configure(Map<String, ?> settings) {}

    public void close() {}
}
