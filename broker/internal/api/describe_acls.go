package api

// DescribeAcls, versions 0 to 3. The answer is that of a Kafka with no authorizer.

import (
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/brokerlab/brokerlab/net/wire"
)

func describeACLs(call *wire.Call, _ *kmsg.DescribeACLsRequest) {
	call.Reply(&kmsg.DescribeACLsResponse{ErrorCode: kerr.SecurityDisabled.Code, ErrorMessage: new("No Authorizer is configured on the broker")})
}
