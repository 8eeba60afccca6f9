"""Has workers resize the image of each order, and prints its id. Its bug: auto-commit runs ahead of the workers."""

from __future__ import annotations

import sys
import time
from concurrent.futures import ThreadPoolExecutor

from confluent_kafka import Consumer, Message

brokers, mended = sys.argv[1], "--mended" in sys.argv
consumer = Consumer(
    {"bootstrap.servers": brokers, "group.id": "resizer", "auto.offset.reset": "earliest", "enable.auto.commit": not mended}
)


def resize(order: Message) -> None:
    time.sleep(0.2)
    sys.stdout.write(f"resized {order.value()!r}\n")


consumer.subscribe(["orders"])
with ThreadPoolExecutor(16) as workers:
    while True:
        orders = [order for order in consumer.consume(16, 0.1) if not order.error()]
        work = workers.map(resize, orders)
        if mended and orders:
            list(work)
            consumer.commit()
