package brokerlab;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.UUID;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.BeforeEachCallback;
import org.junit.jupiter.api.extension.ExtensionContext;

/**
 * A Kafka-compatible cluster for each test, which fails on demand. Declare it as a field:
 * {@code @RegisterExtension Cluster kafka = new Cluster();}.
 *
 * <p>A request that the cluster turns down, or a wait that runs out, throws an {@link IllegalStateException} that says why.
 */
public final class Cluster implements BeforeEachCallback, AfterEachCallback {
    private static final HttpClient HTTP = HttpClient.newBuilder().proxy(HttpClient.Builder.NO_PROXY).build();
    private static Path binary;

    private final List<String> flags;
    private final String token = UUID.randomUUID().toString();
    private Process process;
    private String ready;

    /** Takes further flags for {@code brokerlab cluster --quick}, such as {@code --brokers=5}. */
    public Cluster(String... flags) {
        this.flags = List.of(flags);
    }

    private static synchronized Path binary() throws IOException {
        if (binary == null) {
            Path folder = Files.createTempDirectory("brokerlab-");
            folder.toFile().deleteOnExit();
            Path file = folder.resolve("brokerlab");
            file.toFile().deleteOnExit();
            try (InputStream packed = Cluster.class.getResourceAsStream("brokerlab")) {
                Files.copy(Objects.requireNonNull(packed, "this jar has no binary; take one from make dist"), file);
            }
            binary = Files.setPosixFilePermissions(file, PosixFilePermissions.fromString("r-x------"));
        }
        return binary;
    }

    @Override
    public void beforeEach(ExtensionContext context) throws IOException {
        List<String> command = new ArrayList<>(List.of(
                binary().toString(), "cluster", "--port=0", "--http=0", "--quick", "--json", "--quiet", "--exit-with-parent"));
        command.addAll(flags);
        ProcessBuilder builder = new ProcessBuilder(command).redirectErrorStream(true);
        builder.environment().put("BROKERLAB_TOKEN", token);
        process = builder.start();
        ready = process.inputReader().readLine();
        if (ready == null || !ready.startsWith("{")) {
            throw new IllegalStateException("the cluster did not start: " + ready);
        }
    }

    @Override
    public void afterEach(ExtensionContext context) throws InterruptedException {
        if (process != null) {
            process.destroy();
            process.waitFor();
        }
    }

    /** Returns the value for {@code bootstrap.servers}. */
    public String bootstrap() {
        return field(ready, "bootstrap");
    }

    /** Calls any route of the HTTP API with a JSON body, which may be empty, and returns the JSON answer. */
    public String call(String method, String route, String body) {
        HttpRequest request = HttpRequest.newBuilder(URI.create(field(ready, "http") + "api/" + route))
                .headers("Content-Type", "application/json", "Authorization", "Bearer " + token)
                .method(method, HttpRequest.BodyPublishers.ofString(body))
                .build();
        try {
            HttpResponse<String> answer = HTTP.send(request, HttpResponse.BodyHandlers.ofString());
            if (answer.statusCode() != 200) {
                throw new IllegalStateException(answer.body());
            }
            return answer.body();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new IllegalStateException(e);
        }
    }

    /** Creates a topic with three replicas, and waits until they are in sync. */
    public void createTopic(String name, int partitions) {
        call("POST", "topics", "{\"name\": " + quote(name) + ", \"partitions\": " + partitions + ", \"replication_factor\": 3}");
        call("POST", "wait", "{\"for\": \"full-isr\", \"topic\": " + quote(name) + "}");
    }

    /** Injects a fault that takes no keys, such as {@code fault("kill", "leader(orders/0)")}. {@link #call} injects any. */
    public void fault(String verb, String who) {
        call("POST", "faults", "{\"verb\": " + quote(verb) + ", \"who\": " + quote(who) + "}");
    }

    /** Undoes every fault, and waits until the cluster has recovered. */
    public void heal() {
        call("DELETE", "faults", "");
        call("POST", "wait", "{\"for\": \"recovery\"}");
    }

    /** Waits until a partition has a leader that serves, and returns its id. */
    public int leader(String topic, int partition) {
        String wait = "{\"for\": \"leader\", \"topic\": " + quote(topic) + ", \"partition\": " + partition + "}";
        return Integer.parseInt(field(call("POST", "wait", wait), "leader"));
    }

    /** Waits until a group has committed past every record of its topics. */
    public void awaitConsumed(String group) {
        call("POST", "wait", "{\"for\": \"consumed\", \"group\": " + quote(group) + "}");
    }

    // The JDK has no JSON, and a library of ours could clash with the test's own. These two do for flat answers and plain texts.

    private static String field(String object, String name) {
        Matcher found = Pattern.compile("\"" + name + "\": ?(?:\"([^\"]*)|(\\d+))").matcher(object);
        if (!found.find()) {
            throw new IllegalStateException("no " + name + " in " + object);
        }
        return Objects.requireNonNullElse(found.group(1), found.group(2));
    }

    private static String quote(String text) {
        StringBuilder quoted = new StringBuilder("\"");
        text.chars().forEach(c -> quoted.append(String.format("%cu%04x", '\\', c)));
        return quoted.append('"').toString();
    }
}
