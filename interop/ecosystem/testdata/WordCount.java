import java.util.List;
import java.util.Map;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.streams.KafkaStreams;
import org.apache.kafka.streams.StreamsBuilder;
import org.apache.kafka.streams.StreamsConfig;
import org.apache.kafka.streams.kstream.Consumed;
import org.apache.kafka.streams.kstream.Grouped;
import org.apache.kafka.streams.kstream.Produced;

/** Counts the words of topic "lines" into topic "counts", exactly once. Arguments: BROKERS STATE_FOLDER. */
public class WordCount {
    public static void main(String[] args) {
        var text = Serdes.String();
        var builder = new StreamsBuilder();
        builder.stream("lines", Consumed.with(text, text))
            .flatMapValues(line -> List.of(line.split(" ")))
            .groupBy((key, word) -> word, Grouped.with(text, text))
            .count()
            .toStream()
            .to("counts", Produced.with(text, Serdes.Long()));

        var streams = new KafkaStreams(builder.build(), new StreamsConfig(Map.of(
            "application.id", "wordcount",
            "bootstrap.servers", args[0],
            "state.dir", args[1],
            "processing.guarantee", "exactly_once_v2",
            "replication.factor", 3,
            // Without a cache, every step of every count is written.
            "statestore.cache.max.bytes", 0,
            // Long enough for a transaction to be seen while it is open.
            "commit.interval.ms", 1000,
            // A restarted program takes over at once, without waiting for its old session to end.
            "group.instance.id", "counter",
            "heartbeat.interval.ms", 500)));
        streams.start();
    }
}
