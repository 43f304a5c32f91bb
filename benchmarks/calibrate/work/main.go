// Work is the command that the calibration times. It compresses the same text as
// many times as its argument says.
package main

import (
	"compress/flate"
	"fmt"
	"io"
	"log"
	"os"
	"strconv"
)

func main() {
	times, err := strconv.Atoi(os.Args[len(os.Args)-1])
	if err != nil {
		log.Fatal("usage: work TIMES")
	}
	var text []byte
	for i := range 1000 {
		text = fmt.Appendln(text, i, i*i)
	}
	w, _ := flate.NewWriter(io.Discard, flate.DefaultCompression) // the level is valid
	for range times {
		w.Reset(io.Discard)
		_, _ = w.Write(text)
		_ = w.Close()
	}
}
