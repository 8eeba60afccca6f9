#!/usr/bin/env bash
# franz-go's own integration tests, against three brokers. Arguments go to `brokerlab cluster`.
set -euo pipefail
cd "$(dirname "$0")/.."

kgo=github.com/twmb/franz-go/pkg/kgo
go test -c -vet=off -o bin/kgo.test "$kgo"
names=$(grep -l 'newTestClient\|getSeedBrokers\|tmpTopic\|adm()' "$(go list -f '{{.Dir}}' "$kgo")"/*_test.go |
  xargs grep -ho '^func Test[A-Za-z0-9_]*' | cut -c6- | grep -v 'Share\|SCRAM\|OAuth' | paste -sd'|' -)

exec 3< <(exec bin/brokerlab cluster --brokers 3 --port 0 "$@" 2>bin/kgo-cluster.log)
trap 'kill $!' EXIT
read -r _ seeds <&3
KGO_SEEDS=$seeds KGO_TEST_RECORDS=${KGO_TEST_RECORDS:-20000} KGO_LOG_LEVEL=none \
  bin/kgo.test -test.v -test.parallel 16 -test.run "^($names)\$"
