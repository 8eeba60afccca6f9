"""A group member that uses kafka-python. Arguments: BROKERS GROUP TOPIC."""

import signal
import sys
import threading

from kafka import KafkaConsumer
from kafka.errors import KafkaConnectionError


def main(brokers: str, group: str, topic: str) -> None:
    stopping = threading.Event()
    signal.signal(signal.SIGTERM, lambda *_: stopping.set())
    consumer = KafkaConsumer(
        topic,
        bootstrap_servers=brokers.split(","),
        group_id=group,
        auto_offset_reset="earliest",
        auto_commit_interval_ms=200,
        heartbeat_interval_ms=500,
    )
    while not stopping.is_set():
        try:
            polled = consumer.poll(timeout_ms=200)
        except KafkaConnectionError:
            # Raised when the client looks for its coordinator by asking the broker that has just died.
            continue
        for records in polled.values():
            for record in records:
                print(f"record {record.partition} {record.offset} {record.value.decode()}")
    consumer.close()


if __name__ == "__main__":
    main(*sys.argv[1:])
