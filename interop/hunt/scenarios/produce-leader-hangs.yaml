description: The leader of the only partition is paused for 60 s, so its connections stay open and say nothing.
duration: 80s
cluster: {controllers: 1, config: {min.insync.replicas: 2}}
topics: [{name: invoices, partitions: 1, replication: 3}]
services: [{name: app, count: 1, writes: invoices, guarantee: exactly-once}]
faults: [{at: 5s, pause: leader(invoices/0), for: 60s}]
