import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CountDownLatch;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.serialization.StringDeserializer;

/** A group member that uses Apache Kafka's own client. Arguments: BROKERS GROUP TOPIC classic|consumer. */
public class Member {
    private static volatile boolean stopping;

    public static void main(String[] args) {
        Map<String, Object> config = new HashMap<>(Map.of(
            "bootstrap.servers", args[0],
            "group.id", args[1],
            "group.protocol", args[3],
            "auto.offset.reset", "earliest",
            "auto.commit.interval.ms", 200));
        if (args[3].equals("classic")) {
            config.put("heartbeat.interval.ms", 500);
        }

        CountDownLatch closed = new CountDownLatch(1);
        Runtime.getRuntime().addShutdownHook(new Thread(() -> stopAndAwait(closed)));
        try (var consumer = new KafkaConsumer<>(config, new StringDeserializer(), new StringDeserializer())) {
            consumer.subscribe(List.of(args[2]));
            while (!stopping) {
                for (ConsumerRecord<String, String> record : consumer.poll(Duration.ofMillis(200))) {
                    System.out.println("record " + record.partition() + " " + record.offset() + " " + record.value());
                }
            }
        } finally {
            closed.countDown();
        }
    }

    /** The JVM ends when its shutdown hooks have returned. */
    private static void stopAndAwait(CountDownLatch closed) {
        stopping = true;
        try {
            closed.await();
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }
}
