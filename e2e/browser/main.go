// Browser shows pages in one tab of the headless Chromium that its argument names.
// It reads visits from standard input and prints what it saw of each, as JSON. It is
// a module of its own, which keeps chromedp out of twinlap's requirements.
package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/chromedp/cdproto/emulation"
	cdplog "github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/network"
	cdpruntime "github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"
)

// patience bounds the whole run. It is far more than a busy machine takes.
const patience = 5 * time.Minute

// visit is a page to show at a width and in a colour scheme, and a script to run on it.
type visit struct {
	URL, Scheme, Script string
	Width               int64
}

// sight is the script's value, and all that the page requested or complained of.
type sight struct {
	Value  any
	Events []string
}

func main() {
	if err := run(os.Args[1]); err != nil {
		log.Fatal(err)
	}
}

func run(chromium string) error {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	ctx, cancel = chromedp.NewExecAllocator(ctx, append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(chromium), chromedp.DisableGPU, chromedp.WSURLReadTimeout(patience),
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true))...)
	defer cancel()
	var events eventLog
	tab, cancel := chromedp.NewContext(ctx, chromedp.WithListener(events.note))
	defer cancel()

	for visits := json.NewDecoder(os.Stdin); ; {
		var v visit
		if err := visits.Decode(&v); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		value, err := show(tab, v)
		if err != nil {
			return err
		}
		if err := json.NewEncoder(os.Stdout).Encode(sight{value, events.take()}); err != nil {
			return err
		}
	}
}

func show(tab context.Context, v visit) (any, error) {
	if err := chromedp.Do(tab, chromedp.EmulateViewport(v.Width, 900)); err != nil {
		return nil, err
	}
	if _, err := chromedp.Call(tab, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{
		Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: v.Scheme}},
	}); err != nil {
		return nil, err
	}
	if err := chromedp.Do(tab, chromedp.Navigate(v.URL)); err != nil {
		return nil, err
	}
	return chromedp.Run(tab, chromedp.Evaluate[map[string]any](v.Script))
}

type eventLog struct {
	mu     sync.Mutex
	events []string
}

func (l *eventLog) note(event any) {
	l.mu.Lock()
	defer l.mu.Unlock()
	switch e := event.(type) {
	case *network.EventRequestWillBeSent:
		if e.Type != network.ResourceTypeDocument && !strings.HasPrefix(e.Request.URL, "data:") {
			l.events = append(l.events, "request: "+e.Request.URL)
		}
	case *cdplog.EventEntryAdded:
		l.events = append(l.events, "console: "+e.Entry.Text)
	case *cdpruntime.EventConsoleAPICalled, *cdpruntime.EventExceptionThrown:
		l.events = append(l.events, fmt.Sprintf("console: %+v", e))
	}
}

func (l *eventLog) take() (events []string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	events, l.events = l.events, nil
	return events
}
