// Prints each change of a Control. Needs kafka-clients and jackson-databind on the class path.
// Usage: java -cp 'jars/*' Subscriber.java BOOTSTRAP_SERVERS [TOPIC]

import com.fasterxml.jackson.databind.ObjectMapper;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.serialization.StringDeserializer;

public class Subscriber {
    public static void main(String[] args) throws Exception {
        Map<String, Object> config = Map.of(
                "bootstrap.servers", args[0],
                "group.id", "java-example",
                "auto.offset.reset", "earliest",
                "enable.auto.commit", false);
        var json = new ObjectMapper();
        // Delivery is at least once. A real subscriber stores the ids with what it does.
        var seen = new HashSet<String>();

        try (var consumer = new KafkaConsumer<>(config, new StringDeserializer(), new StringDeserializer())) {
            consumer.subscribe(List.of(args.length > 1 ? args[1] : "tieout.events"));
            while (true) {
                for (var message : consumer.poll(Duration.ofSeconds(1))) {
                    var event = json.readTree(message.value());
                    if (event.path("type").asText().equals("tieout.control.status_changed.v1")
                            && seen.add(event.path("id").asText())) {
                        var change = event.path("data");
                        System.out.printf("%s: %s -> %s (%s)%n", change.path("control").asText(),
                                change.path("from").asText(), change.path("to").asText(), change.path("reason").asText());
                    }
                }
                consumer.commitSync();
            }
        }
    }
}
