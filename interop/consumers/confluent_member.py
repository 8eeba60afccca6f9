"""A group member that uses confluent-kafka. Arguments: BROKERS GROUP TOPIC classic|consumer."""

import signal
import sys
import threading

from confluent_kafka import Consumer


def main(brokers: str, group: str, topic: str, protocol: str) -> None:
    stopping = threading.Event()
    signal.signal(signal.SIGTERM, lambda *_: stopping.set())
    config: dict[str, str | int] = {
        "bootstrap.servers": brokers,
        "group.id": group,
        "group.protocol": protocol,
        "auto.offset.reset": "earliest",
        "auto.commit.interval.ms": 200,
    }
    if protocol == "classic":
        config["heartbeat.interval.ms"] = 500

    consumer = Consumer(config)
    consumer.subscribe([topic])
    while not stopping.is_set():
        message = consumer.poll(0.2)
        if message is None:
            continue
        if message.error():
            print(message.error(), file=sys.stderr)
        else:
            print(f"record {message.partition()} {message.offset()} {message.value().decode()}")
    consumer.close()


if __name__ == "__main__":
    main(*sys.argv[1:])
