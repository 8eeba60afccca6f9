"""Books each order in a database. Its bug: it commits the offset first, and writes afterwards."""

from __future__ import annotations

import os
import sqlite3
import sys
import time

from confluent_kafka import Consumer

database = sqlite3.connect(os.path.join(os.environ["BROKERLAB_DIR"], "ledger.db"), timeout=30, isolation_level=None)
database.execute("pragma synchronous=off")
database.execute("create table if not exists booked (id text primary key)")
if "--results" in sys.argv:
    for (booked,) in database.execute("select id from booked"):
        print(booked)
    sys.exit()

mended = "--mended" in sys.argv
consumer = Consumer(
    {
        "bootstrap.servers": os.environ["KAFKA_BOOTSTRAP_SERVERS"],
        "group.id": "ledger",
        "group.protocol": "consumer",
        "auto.offset.reset": "earliest",
        "enable.auto.commit": False,
    }
)
consumer.subscribe(["orders"])
while True:
    order = consumer.poll(1)
    if order is None or order.error():
        continue
    if not mended:
        consumer.commit(message=order, asynchronous=False)
    time.sleep(0.01)  # the way to a real database
    database.execute("insert or ignore into booked values (?)", (order.key(),))
    if mended:
        consumer.commit(message=order)
