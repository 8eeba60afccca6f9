import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import brokerlab.Cluster;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class FailoverTest {
    @RegisterExtension Cluster kafka = new Cluster();

    @Test
    void aNewLeaderTakesOver() {
        kafka.createTopic("orders", 1);
        int first = kafka.leader("orders", 0);
        kafka.fault("kill", "leader(orders/0)");
        assertNotEquals(first, kafka.leader("orders", 0));
    }

    @Test
    void aRefusalThrows() {
        assertEquals(3, kafka.bootstrap().split(",").length);
        assertThrows(IllegalStateException.class, () -> kafka.fault("kill", "\"nobody"));
        kafka.heal();
    }
}
