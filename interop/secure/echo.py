"""Sends each line of its input to a topic, and prints what its group reads there. Arguments: BROKERS TOPIC."""

import os
import sys
import threading

from confluent_kafka import Consumer, Producer

brokers, topic = sys.argv[1:3]
cluster: dict[str, str] = {"bootstrap.servers": brokers}
for setting in ("security.protocol", "sasl.mechanism", "sasl.username", "sasl.password", "ssl.ca.location"):
    cluster[setting] = os.environ["KAFKA_" + setting.upper().replace(".", "_")]


def send() -> None:
    producer = Producer({**cluster, "enable.idempotence": True})
    for line in sys.stdin:
        producer.produce(topic, line.strip())


threading.Thread(target=send).start()
consumer = Consumer({**cluster, "group.id": topic, "auto.offset.reset": "earliest"})
consumer.subscribe([topic])
while True:
    record = consumer.poll(1)
    if record is not None and not record.error():
        print(record.value())
