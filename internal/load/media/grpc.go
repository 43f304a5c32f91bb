package media

import (
	"strconv"
	"strings"
)

// GRPCCode is the grpc-status of a response. Zero is for success, and for a
// response that is not gRPC's.
type GRPCCode uint8

// GRPCUnknown also stands for a status that is missing or cannot be read.
const GRPCUnknown GRPCCode = 2

var grpcNames = [...]string{
	"OK", "CANCELLED", "UNKNOWN", "INVALID_ARGUMENT", "DEADLINE_EXCEEDED", "NOT_FOUND", "ALREADY_EXISTS", "PERMISSION_DENIED", "RESOURCE_EXHAUSTED",
	"FAILED_PRECONDITION", "ABORTED", "OUT_OF_RANGE", "UNIMPLEMENTED", "INTERNAL", "UNAVAILABLE", "DATA_LOSS", "UNAUTHENTICATED",
}

// ParseGRPCCode reads the value of a grpc-status header.
func ParseGRPCCode(value string) GRPCCode {
	code, err := strconv.ParseUint(strings.TrimSpace(value), 10, 8)
	if err != nil || int(code) >= len(grpcNames) {
		return GRPCUnknown
	}
	return GRPCCode(code)
}

func (c GRPCCode) String() string { return grpcNames[c] }
