package main

import (
	"encoding/json"
	"io"
	"slices"
)

// writeNumbers is a request's ordinary work: a JSON array of sorted random numbers.
func writeNumbers(w io.Writer, size int, random func() float64) error {
	numbers := make([]float64, size)
	for i := range numbers {
		numbers[i] = random()
	}
	slices.Sort(numbers)
	return json.NewEncoder(w).Encode(numbers)
}
