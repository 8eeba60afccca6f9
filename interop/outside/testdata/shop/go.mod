module example.com/shop

go 1.26.0

require (
	github.com/brokerlab/brokerlab v0.0.0
	go.uber.org/goleak v1.3.0
)
