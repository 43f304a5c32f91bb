package main

import (
	"context"
	"net"
	"net/http"
	"time"

	"github.com/valyala/fasthttp"
)

// readTimeout frees the connection of a client that stalls in mid-request.
const readTimeout = time.Minute

// servers holds the values of --http. Each serves until the listener is closed.
var servers = map[string]func(net.Listener, *app) error{
	"net/http": serveNetHTTP,
	"fasthttp": serveFastHTTP,
}

func serveNetHTTP(listener net.Listener, a *app) error {
	handler := func(w http.ResponseWriter, r *http.Request) {
		answer := a.answer(r.Context(), r.URL.Path, r.URL.Query().Get("queries"))
		w.Header().Set("Content-Type", answer.contentType)
		w.WriteHeader(answer.status)
		// A write fails only when the client has gone, and nobody is left to tell.
		_, _ = w.Write(answer.body)
	}
	server := &http.Server{Handler: http.HandlerFunc(handler), ReadTimeout: readTimeout}
	return server.Serve(listener)
}

func serveFastHTTP(listener net.Listener, a *app) error {
	handler := func(c *fasthttp.RequestCtx) {
		// c is a context too, but it is reused once the handler returns, and it
		// does not end when the client goes.
		answer := a.answer(context.Background(), string(c.Path()), string(c.QueryArgs().Peek("queries")))
		c.SetContentType(answer.contentType)
		c.SetStatusCode(answer.status)
		c.Response.SetBodyRaw(answer.body)
	}
	server := &fasthttp.Server{Handler: handler, ReadTimeout: readTimeout, NoDefaultServerHeader: true}
	return server.Serve(listener)
}
