# reaches: duplicate by delivery.timeout.ms
description: An idempotent producer renumbers its batches after one expires, while an old copy of the next is in the log.
duration: 40s
cluster: {start-time: 0s, recovery-time: {}, request-time: 0s, brokers: 1}
topics: [{name: orders, replication: 1}]
producers: [{name: shop, rate: 0.2, config: {request.timeout.ms: 10000, delivery.timeout.ms: 10100}}]
faults:
  - {at: 10s, delay: shop-1, by: 400ms}
  - {at: 15s, delay: shop-1, by: 12750ms, api: Produce, count: 1, one-way: true}
allow: [duplicate]
