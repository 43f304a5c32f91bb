// This is a study to start from: two ways to build a list, served on two routes.
package main

import (
	"cmp"
	"flag"
	"io"
	"log"
	"net/http"
	"os"
	"strconv"
	"strings"
	"time"
)

var variants = map[string]func(lines int) string{
	"plus":    withPlus,
	"builder": withBuilder,
}

func withPlus(lines int) string {
	list := ""
	for i := range lines {
		list += "item " + strconv.Itoa(i) + "\n"
	}
	return list
}

func withBuilder(lines int) string {
	var list strings.Builder
	for i := range lines {
		list.WriteString("item " + strconv.Itoa(i) + "\n")
	}
	return list.String()
}

func main() {
	lines := flag.Int("lines", 100, "lines in each response")
	flag.Parse()

	for name, list := range variants {
		http.HandleFunc("GET /"+name, func(w http.ResponseWriter, _ *http.Request) {
			_, _ = io.WriteString(w, list(*lines))
		})
	}
	server := &http.Server{Addr: "127.0.0.1:" + cmp.Or(os.Getenv("PORT"), "8080"), ReadHeaderTimeout: 10 * time.Second}
	log.Fatal(server.ListenAndServe())
}
