import java.util.Properties;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.streams.KafkaStreams;
import org.apache.kafka.streams.StreamsBuilder;
import org.apache.kafka.streams.errors.StreamsUncaughtExceptionHandler.StreamThreadExceptionResponse;
import org.apache.kafka.streams.kstream.Consumed;
import org.apache.kafka.streams.kstream.Produced;
import org.apache.kafka.streams.kstream.Repartitioned;

/** Writes each order's invoice with Kafka Streams under exactly_once_v2, by way of a repartition topic. It has no bug. */
public final class Streams {
    private Streams() {}

    /** Takes the brokers, and a folder of the instance's own. */
    public static void main(String[] args) {
        var settings = new Properties();
        settings.put("bootstrap.servers", args[0]);
        settings.put("state.dir", args[1]);
        settings.put("application.id", "streams");
        settings.put("processing.guarantee", "exactly_once_v2");
        var builder = new StreamsBuilder();
        builder.stream("orders", Consumed.with(Serdes.String(), Serdes.String()))
                .selectKey((key, order) -> "customer-" + Math.floorMod(order.hashCode(), 50))
                .repartition(Repartitioned.with(Serdes.String(), Serdes.String()))
                .mapValues(order -> "invoice for " + order)
                .to("invoices", Produced.with(Serdes.String(), Serdes.String()));
        var streams = new KafkaStreams(builder.build(), settings);
        streams.setUncaughtExceptionHandler(error -> StreamThreadExceptionResponse.REPLACE_THREAD);
        Runtime.getRuntime().addShutdownHook(new Thread(streams::close));
        streams.start();
    }
}
