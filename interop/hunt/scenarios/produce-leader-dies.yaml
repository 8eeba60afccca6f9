description: The leader of the only partition is killed, and comes back after 30 s.
duration: 50s
cluster: {controllers: 1, config: {min.insync.replicas: 2}}
topics: [{name: invoices, partitions: 1, replication: 3}]
services: [{name: app, count: 1, writes: invoices, guarantee: exactly-once}]
faults: [{at: 5s, kill: leader(invoices/0), for: 30s}]
