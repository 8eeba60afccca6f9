name: long-names
duration: 60s
topics: [{name: com.example.payments.settlement_instructions_by_counterparty.v2, partitions: 4}]
producers:
  - {name: shop, topic: com.example.payments.settlement_instructions_by_counterparty.v2, rate: 10, config: {acks: 1, enable.idempotence: false}}
consumers:
  - {name: settlement-reconciliation-service, topic: com.example.payments.settlement_instructions_by_counterparty.v2, group: settlement.reconciliation.europe_west, count: 2}
faults:
  - {at: 10s, kill: settlement-reconciliation-service-1, for: 5s}
  - {at: 25s, kill: broker-1, for: 15s}
