description: The group's coordinator is killed, and comes back after 30 s.
duration: 50s
cluster: {controllers: 1, config: {min.insync.replicas: 2}}
topics: [{name: orders, partitions: 1, replication: 3}]
services: [{name: app, count: 1, reads: orders, group: hunt, rate: 10}]
faults: [{at: 10s, kill: coordinator(hunt), for: 30s}]
