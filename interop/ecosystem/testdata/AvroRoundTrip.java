import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Future;
import org.apache.avro.Schema;
import org.apache.avro.SchemaBuilder;
import org.apache.avro.generic.GenericData;
import org.apache.avro.generic.GenericRecord;
import org.apache.avro.generic.GenericRecordBuilder;
import org.apache.avro.message.BinaryMessageDecoder;
import org.apache.avro.message.BinaryMessageEncoder;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.clients.producer.RecordMetadata;
import org.apache.kafka.common.serialization.ByteBufferDeserializer;
import org.apache.kafka.common.serialization.ByteBufferSerializer;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.apache.kafka.common.serialization.StringSerializer;

/** Writes Avro records, and prints them as a newer schema reads them. Arguments: BROKERS TOPIC COUNT FIRST_TIMESTAMP. */
public class AvroRoundTrip {
    private static final Schema OLDER = SchemaBuilder.record("Order").fields()
        .requiredInt("id").requiredString("note").requiredString("item").endRecord();

    /** Widens one field, drops one, renames one and adds one. */
    private static final Schema NEWER = SchemaBuilder.record("Order").fields()
        .requiredLong("id")
        .name("product").aliases("item").type().stringType().noDefault()
        .name("currency").type().stringType().stringDefault("EUR")
        .endRecord();

    public static void main(String[] args) throws Exception {
        int count = Integer.parseInt(args[2]);
        write(args[0], args[1], count, Long.parseLong(args[3]));
        read(args[0], args[1], count);
    }

    private static void write(String brokers, String topic, int count, long firstTimestamp) throws Exception {
        var encoder = new BinaryMessageEncoder<GenericRecord>(GenericData.get(), OLDER);
        Map<String, Object> config = Map.of("bootstrap.servers", brokers, "compression.type", "gzip");
        List<Future<RecordMetadata>> sends = new ArrayList<>();
        try (var producer = new KafkaProducer<>(config, new StringSerializer(), new ByteBufferSerializer())) {
            for (int i = 0; i < count; i++) {
                var order = new GenericRecordBuilder(OLDER).set("id", i).set("note", "fragile").set("item", "item-" + i).build();
                var record = new ProducerRecord<>(topic, null, firstTimestamp + i, "order-" + i, encoder.encode(order));
                record.headers().add("trace", ("t" + i).getBytes(UTF_8)).add("trace", "again".getBytes(UTF_8)).add("flag", null);
                sends.add(producer.send(record));
            }
            for (var send : sends) {
                send.get();
            }
        }
    }

    private static void read(String brokers, String topic, int count) throws IOException {
        var decoder = new BinaryMessageDecoder<GenericRecord>(GenericData.get(), NEWER);
        decoder.addSchema(OLDER);
        Map<String, Object> config = Map.of("bootstrap.servers", brokers, "group.id", "readers", "auto.offset.reset", "earliest");
        try (var consumer = new KafkaConsumer<>(config, new StringDeserializer(), new ByteBufferDeserializer())) {
            consumer.subscribe(List.of(topic));
            for (int read = 0; read < count; ) {
                for (var record : consumer.poll(Duration.ofMillis(200))) {
                    List<String> headers = new ArrayList<>();
                    record.headers().forEach(h -> headers.add(h.key() + "=" + (h.value() == null ? null : new String(h.value(), UTF_8))));
                    System.out.println("record " + record.key() + " " + record.timestampType() + " " + record.timestamp()
                        + " " + headers + " " + decoder.decode(record.value()));
                    read++;
                }
            }
        }
    }
}
