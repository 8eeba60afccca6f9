"""Sends each basket with an idempotent producer of its own. It has no bug, but librdkafka has one that this meets."""

from __future__ import annotations

import sys
import time
import uuid

from confluent_kafka import KafkaError, Message, Producer

settings: dict[str, str | int | bool] = {"bootstrap.servers": sys.argv[1], "enable.idempotence": True, "linger.ms": 0}
if "--mended" in sys.argv:
    settings["max.in.flight.requests.per.connection"] = 1


def delivered(error: KafkaError | None, record: Message) -> None:
    print("failed" if error else "delivered", record.value(), error or record.offset())


while True:
    producer = Producer(settings)
    for _ in range(10):
        for partition in range(4):
            producer.produce("orders", str(uuid.uuid4()), partition=partition, on_delivery=delivered)
        time.sleep(0.1)
    producer.flush()
