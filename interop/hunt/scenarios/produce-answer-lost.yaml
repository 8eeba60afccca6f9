description: One batch is written, and its answer never arrives.
duration: 50s
cluster: {controllers: 1, config: {min.insync.replicas: 2}}
topics: [{name: invoices, partitions: 1, replication: 3}]
services: [{name: app, count: 1, writes: invoices, guarantee: exactly-once}]
faults: [{at: 5s, drop-response: app-1, api: Produce, count: 1}]
