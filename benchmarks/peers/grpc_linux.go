package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/twinlap/twinlap/internal/proc"
)

const (
	grpcMethod  = "grpc.testing.TestService/UnaryCall"
	grpcMessage = `{"response_size": 27, "payload": {"body": "SGVsbG8sIFdvcmxkIQ=="}}`
)

var grpcWorkloads = []workload{
	{name: "gRPC, 50 calls on 1 connection", connections: 1, depth: 50}, // ghz's default
	{name: "gRPC, 50 connections", connections: 50, depth: 1},
}

var grpcTools = []tool{
	{"twinlap", "", func(b *bench, w workload, url string) []string {
		return []string{b.twinlap, "load", "-d", "10m", "-t", "1m", "--grpc", grpcMethod, "-b", grpcMessage,
			"-c", strconv.Itoa(w.connections), "--pipeline", strconv.Itoa(w.depth), url}
	}},
	// Without templates ghz also builds its message just once, which is its cheapest way.
	{"ghz", "go install github.com/bojand/ghz/cmd/ghz@v0.121.0", func(_ *bench, w workload, url string) []string {
		return []string{"ghz", "--insecure", "-z", "10m", "-t", "0", "--call", grpcMethod, "-d", grpcMessage,
			"--disable-template-functions", "--disable-template-data",
			"--connections", strconv.Itoa(w.connections), "-c", strconv.Itoa(w.connections * w.depth), strings.Trim(strings.TrimPrefix(url, "http:"), "/")}
	}},
}

// grpc races twinlap and ghz, on unary calls to a grpc-go server.
func (b *bench) grpc(ctx context.Context) error {
	// The race is the closed loop's, with other tools and another program as the server.
	own := *b
	own.tools, own.self = grpcTools, ""
	var rows [][]string
	for _, w := range grpcWorkloads {
		if !b.only.MatchString(w.name) {
			continue
		}
		if !installed(grpcTools[1]) {
			return nil
		}
		fmt.Fprintln(os.Stderr, w.name)
		if own.self == "" {
			own.self = filepath.Join(b.dir, "grpcserver")
			if err := buildGRPCServer(ctx, own.self); err != nil {
				return err
			}
		}
		entrants, err := own.race(ctx, w)
		if err != nil {
			return fmt.Errorf("%s: %w", w.name, err)
		}
		twinlap, ghz := entrants[0], entrants[1]
		w.targets = map[string]float64{"ghz": 3}
		b.judgePeer(w, twinlap, ghz)
		rows = append(rows, []string{w.name, fmt.Sprintf("%.2f", twinlap.cost()*1e6), fmt.Sprintf("%.2f (%.2f×)", ghz.cost()*1e6, ghz.cost()/twinlap.cost())})
	}
	table("CPU per gRPC call in µs, and as a multiple of twinlap's", []string{"case", "twinlap", "ghz"}, rows)
	return nil
}

func buildGRPCServer(ctx context.Context, path string) error {
	root, err := proc.Run(ctx, exec.Command("go", "list", "-m", "-f", "{{.Dir}}"))
	if err == nil {
		_, err = proc.Run(ctx, exec.Command("go", "-C", filepath.Join(strings.TrimSpace(string(root)), "e2e", "grpcserver"), "build", "-o", path, "."))
	}
	return err
}
