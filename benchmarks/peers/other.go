//go:build !linux

// Peers measures twinlap load beside other load generators, on Linux.
package main

import "log"

func main() {
	log.Fatal("peers needs Linux: it pins processes to cores, and its baseline is an epoll loop")
}
