import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.apache.kafka.common.serialization.StringSerializer;

/** Writes each order's invoice in a transaction. Its bug: the transaction leaves the offsets out. */
public final class Billing {
    private Billing() {}

    /** Takes the brokers, and the instance's number. Any error ends it, and its successor aborts what it left open. */
    public static void main(String[] args) {
        Thread.setDefaultUncaughtExceptionHandler((thread, error) -> {
            error.printStackTrace();
            Runtime.getRuntime().halt(1);
        });
        boolean mended = List.of(args).contains("--mended");
        var producer = new KafkaProducer<>(
                Map.of("bootstrap.servers", args[0], "transactional.id", "billing-" + args[1]),
                new StringSerializer(), new StringSerializer());
        producer.initTransactions();
        var consumer = new KafkaConsumer<>(
                Map.of("bootstrap.servers", args[0], "group.id", "billing", "auto.offset.reset", "earliest",
                        "enable.auto.commit", "false", "isolation.level", "read_committed", "heartbeat.interval.ms", "500"),
                new StringDeserializer(), new StringDeserializer());
        consumer.subscribe(List.of("orders"));
        while (true) {
            var orders = consumer.poll(Duration.ofSeconds(1));
            if (orders.isEmpty()) {
                continue;
            }
            producer.beginTransaction();
            orders.forEach(order -> producer.send(new ProducerRecord<>("invoices", order.key(), order.value())));
            if (mended) {
                producer.sendOffsetsToTransaction(orders.nextOffsets(), consumer.groupMetadata());
            }
            producer.commitTransaction();
            if (!mended) {
                consumer.commitSync();
            }
            pause();
        }
    }

    /** Lets a few orders gather for the next transaction. */
    private static void pause() {
        java.util.concurrent.locks.LockSupport.parkNanos(Duration.ofMillis(100).toNanos());
    }
}
