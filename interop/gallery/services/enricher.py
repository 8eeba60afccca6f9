"""Writes an invoice for each order. Its bug: it commits before the invoice is acknowledged."""

from __future__ import annotations

import os
import sys

from confluent_kafka import Consumer, KafkaError, Message, Producer

brokers, mended = sys.argv[1], "--mended" in sys.argv
cluster: dict[str, str | bool] = {"bootstrap.servers": brokers}
for name, value in os.environ.items():
    if name.startswith(("KAFKA_SECURITY_", "KAFKA_SASL_", "KAFKA_SSL_")):
        cluster[name.removeprefix("KAFKA_").lower().replace("_", ".")] = value
consumer = Consumer({**cluster, "group.id": "enricher", "auto.offset.reset": "earliest", "enable.auto.commit": False})
producer = Producer(cluster)


def delivered(error: KafkaError | None, _: Message) -> None:
    if error:
        sys.exit(f"cannot deliver an invoice: {error}")


consumer.subscribe(["orders"])
while True:
    order = consumer.poll(1)
    if order is None or order.error():
        continue
    producer.produce("invoices", order.value(), order.key(), on_delivery=delivered)
    if mended:
        producer.flush()
    producer.poll(0)
    consumer.commit(message=order)
