// Grpcserver is a real grpc-go server, for the tests and for benchmarks/peers. It has
// gRPC's own test service. Its module keeps grpc-go out of twinlap's requirements.
//
// With $PORT it serves there. Otherwise it prints its URL, and then answers each
// line of input with its count of calls, until the input ends.
package main

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"log"
	"net"
	"os"
	"sync/atomic"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/health"
	healthpb "google.golang.org/grpc/health/grpc_health_v1"
	pb "google.golang.org/grpc/interop/grpc_testing"
	"google.golang.org/grpc/reflection"
	"google.golang.org/grpc/status"
)

type service struct {
	pb.UnimplementedTestServiceServer
	calls atomic.Int64
	// ready is when calls begin to succeed, and delay how long each takes.
	ready time.Time
	delay time.Duration
}

// UnaryCall answers with the status that is asked for, or a payload of the size.
func (s *service) UnaryCall(_ context.Context, req *pb.SimpleRequest) (*pb.SimpleResponse, error) {
	s.calls.Add(1)
	if time.Now().Before(s.ready) {
		return nil, status.Error(codes.Unavailable, "still starting")
	}
	time.Sleep(s.delay)
	if asked := req.GetResponseStatus(); asked.GetCode() != 0 {
		return nil, status.Error(codes.Code(asked.GetCode()), asked.GetMessage())
	}
	return &pb.SimpleResponse{Payload: &pb.Payload{Body: make([]byte, req.GetResponseSize())}}, nil
}

// StreamingOutputCall sends a payload of each size that is asked for.
func (s *service) StreamingOutputCall(req *pb.StreamingOutputCallRequest, out grpc.ServerStreamingServer[pb.StreamingOutputCallResponse]) error {
	s.calls.Add(1)
	for _, p := range req.GetResponseParameters() {
		if err := out.Send(&pb.StreamingOutputCallResponse{Payload: &pb.Payload{Body: make([]byte, p.GetSize())}}); err != nil {
			return err
		}
	}
	return nil
}

func main() {
	listener, err := net.Listen("tcp", "127.0.0.1:"+cmp.Or(os.Getenv("PORT"), "0"))
	if err != nil {
		log.Fatal(err)
	}
	// Both are zero unless they are given.
	starting, _ := time.ParseDuration(os.Getenv("STARTING"))
	delay, _ := time.ParseDuration(os.Getenv("DELAY"))
	server, s := grpc.NewServer(), &service{ready: time.Now().Add(starting), delay: delay}
	pb.RegisterTestServiceServer(server, s)
	if starting > 0 {
		h := health.NewServer()
		h.Shutdown()
		time.AfterFunc(starting, h.Resume)
		healthpb.RegisterHealthServer(server, h)
	}
	if os.Getenv("REFLECTION") != "off" {
		reflection.Register(server)
	}
	if os.Getenv("PORT") == "" {
		go func() {
			report("http://"+listener.Addr().String()+"/", &s.calls)
			server.Stop()
		}()
	}
	if err := server.Serve(listener); err != nil {
		log.Fatal(err)
	}
}

func report(url string, calls *atomic.Int64) {
	out := json.NewEncoder(os.Stdout)
	err := out.Encode(url)
	for lines := bufio.NewScanner(os.Stdin); err == nil && lines.Scan(); {
		err = out.Encode(struct{ Requests int64 }{calls.Load()})
	}
}
