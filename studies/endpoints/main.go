// Endpoints asks what text, JSON and PostgreSQL cost an HTTP server, and how
// much the choice of HTTP and database libraries changes that.
package main

import (
	"cmp"
	"context"
	"flag"
	"fmt"
	"log"
	"maps"
	"math/rand/v2"
	"net"
	"os"
	"slices"
	"strings"
	"time"
)

// setUpTimeout bounds the wait for a database that does not answer.
const setUpTimeout = 10 * time.Second

func main() {
	serve := choice("http", "net/http", "the HTTP server", servers)
	open := choice("store", "pgx", "how /sql2 reads its records", stores)
	flag.Parse()

	// Without a database the SQL routes answer 503, and the others still work.
	app := &app{now: time.Now, intN: rand.IntN}
	var err error
	if app.store, err = connect(os.Getenv("DB_URL"), *open); err != nil {
		log.Printf("/sql1 and /sql2 will answer 503: %v", err)
	}

	address := "127.0.0.1:" + cmp.Or(os.Getenv("PORT"), "8080")
	listener, err := new(net.ListenConfig).Listen(context.Background(), "tcp", address)
	if err != nil {
		log.Fatal(err)
	}
	log.Fatal((*serve)(listener, app))
}

// choice defines a flag whose value names one of the options.
func choice[T any](name, preset, usage string, options map[string]T) *T {
	chosen := options[preset]
	names := strings.Join(slices.Sorted(maps.Keys(options)), ", ")
	flag.Func(name, fmt.Sprintf("%s: %s (default %s)", usage, names, preset), func(value string) error {
		var ok bool
		if chosen, ok = options[value]; !ok {
			return fmt.Errorf("choose one of %s", names)
		}
		return nil
	})
	return &chosen
}
