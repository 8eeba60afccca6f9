"""Serves each customer with a new idempotent producer. It has no bug, but librdkafka has one that this meets."""

from __future__ import annotations

import sys
import threading
import time
import uuid

from confluent_kafka import KafkaError, Message, Producer

settings: dict[str, str | int | bool] = {"bootstrap.servers": sys.argv[1], "enable.idempotence": True, "linger.ms": 0}
settings["batch.num.messages"] = 1  # librdkafka sends a second batch early only while under five records are in flight.
if "--mended" in sys.argv:
    settings["max.in.flight.requests.per.connection"] = 1


def delivered(error: KafkaError | None, record: Message) -> None:
    print("failed" if error else "delivered", record.value(), error or record.offset())


def serve() -> None:
    while True:
        producer = Producer(settings)
        for _ in range(10):
            for partition in range(4):
                producer.produce("orders", str(uuid.uuid4()), partition=partition, on_delivery=delivered)
            time.sleep(0.1)
        producer.flush()


for _ in range(3):
    threading.Thread(target=serve).start()
