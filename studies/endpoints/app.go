package main

import (
	"context"
	"encoding/json"
	"log"
	"net/http"
	"strconv"
	"time"
)

const (
	greeting = "Hello world"

	// The bounds on ?queries= are those of TechEmpower's multiple-queries test.
	minQueries     = 1
	maxQueries     = 500
	defaultQueries = 20

	// queryTimeout keeps a stalled database from holding requests for good.
	queryTimeout = 5 * time.Second
)

// app answers requests, whichever HTTP library brought them.
type app struct {
	store store // nil without a database
	now   func() time.Time
	intN  func(n int) int
}

type response struct {
	status      int
	contentType string
	body        []byte
}

type message struct {
	Message string `json:"message"`
	Time    string `json:"ts"`
}

// answer takes the path and the value of ?queries=.
func (a *app) answer(ctx context.Context, path, queries string) response {
	switch path {
	case "/", "/text":
		return text(http.StatusOK, greeting)
	case "/json":
		return encode(message{greeting, a.now().Format(time.RFC3339Nano)}, nil)
	case "/sql1", "/sql2":
		return a.answerFromStore(ctx, path, queries)
	}
	return text(http.StatusNotFound, "not found")
}

func (a *app) answerFromStore(ctx context.Context, path, queries string) response {
	if a.store == nil {
		return text(http.StatusServiceUnavailable, "there is no database")
	}
	ctx, cancel := context.WithTimeout(ctx, queryTimeout)
	defer cancel()
	if path == "/sql1" {
		now, err := a.store.now(ctx)
		return encode(message{greeting, now}, err)
	}
	return encode(a.store.records(ctx, a.randomIDs(parseQueries(queries))))
}

// parseQueries follows TechEmpower in reading what is not a number as 1.
func parseQueries(value string) int {
	if value == "" {
		return defaultQueries
	}
	n, _ := strconv.Atoi(value) // on failure 0, or the nearest int: both are clamped
	return min(max(n, minQueries), maxQueries)
}

func (a *app) randomIDs(count int) []int32 {
	ids := make([]int32, count)
	for i := range ids {
		ids[i] = int32(1 + a.intN(tableRows))
	}
	return ids
}

func text(status int, body string) response {
	return response{status, "text/plain; charset=utf-8", []byte(body)}
}

// encode answers with value as JSON, unless getting it failed. The cause goes to
// the log and not to the client, since it may describe the database.
func encode[T any](value T, err error) response {
	var body []byte
	if err == nil {
		body, err = json.Marshal(value)
	}
	if err != nil {
		log.Print(err)
		return text(http.StatusInternalServerError, "internal error")
	}
	return response{http.StatusOK, "application/json", body}
}
