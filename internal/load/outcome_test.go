package load

import (
	"bytes"
	"compress/gzip"
	"compress/zlib"
	"crypto/tls"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/zstd"
	"golang.org/x/net/http2"

	"github.com/twinlap/twinlap/internal/result"
)

func TestGRPCStatusDecides(t *testing.T) {
	everyWay(t, func(w way) {
		s := w.serve(func(n int64, rw http.ResponseWriter, _ *http.Request) {
			rw.Header().Set("Content-Type", "application/grpc")
			if n == 1 {
				rw.Header().Set("Grpc-Status", "12")
				return
			}
			rw.(http.Flusher).Flush()
			if n < 5 {
				rw.Header().Set(http.TrailerPrefix+"Grpc-Status", []string{"14", "14", "0"}[n-2])
			}
		})
		r := w.run(w.plan(s.URL, 1, Pace{Requests: 4}))
		w.outcome(r, 1, 3)
		w.equal("unimplemented", r.Errors["grpc-status 12"], 1)
		w.equal("unavailable", r.Errors["grpc-status 14"], 2)
		if w.http2 {
			w.equal("without a status", w.run(w.plan(s.URL, 1, Pace{Requests: 1})).Errors["grpc-status 2"], 1)
		}
	})
}

func TestOnlyRedirectsPassNoCheck(t *testing.T) {
	w := way{T: t}
	s := w.serve(func(_ int64, rw http.ResponseWriter, r *http.Request) { http.Redirect(rw, r, "/in", http.StatusFound) })
	check, _ := ParseCheck("failed>0")
	for expected, passes := range map[string]bool{"": false, "2xx,3xx": true} {
		m := Measurement{Plan: w.plan(s.URL, 1, Pace{Requests: 3}), Checks: []Check{check}}
		m.Plan.ExpectStatus = expected
		r, err := m.Run(t.Context(), Local(Options{}))
		if err != nil || r.Checks[0].Passed != passes || strings.Contains(strings.Join(Warnings(r), ""), "redirect") == passes {
			t.Errorf("--expect-status %q: got %+v, %v", expected, r, err)
		}
	}
}

const largeUpload = 16 << 20

func (w way) upload(url string) *result.Load {
	plan := w.plan(url, 1, Pace{Requests: 3})
	plan.Targets[0].Method, plan.Targets[0].Body = "POST", make([]byte, largeUpload)
	return w.run(plan)
}

func TestUploadIsFinishedAfterAnEarlySuccess(t *testing.T) {
	everyWay(t, func(w way) {
		got := make(chan int64, 3)
		url := w.serveRaw(func(c rawConn) {
			for !w.http2 {
				r, err := http.ReadRequest(c.in)
				if err != nil || !c.say(okResponse) {
					return
				}
				n, _ := io.Copy(io.Discard, r.Body)
				got <- n
			}
			_, _ = c.in.Discard(len(http2.ClientPreface))
			framer := http2.NewFramer(c, c.in)
			_ = framer.WriteSettings(http2.Setting{ID: http2.SettingInitialWindowSize, Val: largeUpload / 2})
			_ = framer.WriteWindowUpdate(0, 1<<30)
			for n := int64(0); ; {
				switch frame, _ := framer.ReadFrame(); frame := frame.(type) {
				case nil:
					return
				case *http2.HeadersFrame:
					writeHeader(framer, frame.StreamID, status200, true)
					_ = framer.WriteWindowUpdate(frame.StreamID, largeUpload)
				case *http2.DataFrame:
					if n += int64(frame.Length); frame.StreamEnded() {
						got <- n
						n = 0
					}
				}
			}
		})
		r := w.upload(url)
		w.outcome(r, 3, 0)
		w.equal("cut", r.CutUploads+r.Reconnects, 0)
		for range 3 {
			select {
			case n := <-got:
				w.equal("bytes", n, largeUpload)
			case <-time.After(patient):
				w.Fatal("an upload did not end")
			}
		}
	})
}

func TestUploadThatTheServerEndsIsTold(t *testing.T) {
	everyWay(t, func(w way) {
		r := w.upload(w.serve(nil).URL)
		w.outcome(r, 3, 0)
		w.equal("cut", r.CutUploads, 3)
	})
}

func TestRefusedStreamIsRetriedAFewTimes(t *testing.T) {
	http2Ways(t, func(w way) {
		var seen atomic.Int64
		url := w.serveFrames(func(f *http2.Framer, stream uint32, _ int) {
			if seen.Add(1) == 1 {
				writeHeader(f, stream, status200, true)
			} else {
				_ = f.WriteRSTStream(stream, http2.ErrCodeRefusedStream)
			}
		})
		w.equal("refused", w.run(w.plan(url, 1, Pace{Requests: 3})).Errors[classStream], 2)
		w.equal("seen", seen.Load(), 3+2*maxRefusals)
	})
}

func TestExpectedBodyIsTheDecompressedOne(t *testing.T) {
	everyWay(t, func(w way) {
		s := w.serve(func(n int64, rw http.ResponseWriter, _ *http.Request) {
			rw.Header().Set("Content-Encoding", []string{"GZIP", "deflate", "br", "zstd"}[n%4])
			zstdWriter, _ := zstd.NewWriter(rw, zstd.WithEncoderConcurrency(1), zstd.WithEncoderLevel(zstd.SpeedFastest))
			out := []io.WriteCloser{gzip.NewWriter(rw), zlib.NewWriter(rw), brotli.NewWriterLevel(rw, 1), zstdWriter}[n%4]
			_, _ = io.WriteString(out, strings.Repeat("row ", 500)+strconv.FormatBool(n <= 8))
			_ = out.Close()
		})
		plan := w.plan(s.URL, 1, Pace{Requests: 9})
		plan.ExpectBody = "^(row ){500}true$"
		w.outcome(w.run(plan), 8, 1)
	})
}

func TestFailingResponseIsSampledWithoutSecrets(t *testing.T) {
	everyWay(t, func(w way) {
		s := w.serve(func(n int64, rw http.ResponseWriter, r *http.Request) {
			rw.WriteHeader(400 + int(n%2))
			_, _ = io.WriteString(rw, "no user\nwith "+r.Header.Get("X-Who")+strings.Repeat(" .", 100_000))
		})
		plan := w.plan(s.URL, 1, Pace{Requests: 6})
		plan.Headers = []Header{{Name: "X-Who", Value: "made33up"}}
		samples := w.run(plan).Samples
		if len(samples) != 2 || !strings.HasPrefix(samples["status 401"], "no user with REDACTED .") {
			w.Errorf("got %.50q", samples)
		}
	})
}

func TestOldCiphersAreNamedAndAcceptedUnverified(t *testing.T) {
	w := way{T: t, tls: true}
	s := w.unstarted(nil)
	s.TLS.MaxVersion, s.TLS.CipherSuites = tls.VersionTLS12, []uint16{tls.TLS_RSA_WITH_AES_128_GCM_SHA256}
	plan := w.plan(w.start(s).URL, 1, Pace{Requests: 1})
	w.outcome(w.run(plan), 1, 0)
	plan.TLS.Insecure = false
	if example := w.run(plan).ErrorExamples[classTLS]; !strings.Contains(example, "old ciphers") {
		t.Errorf("got %q", example)
	}
}

func TestTargetsThatDifferOnlyInHeaderOrBodyHaveTheirOwnResults(t *testing.T) {
	names, index := Plan{Targets: []Target{
		{URL: "/a", Body: []byte("1")}, {URL: "/a", Body: []byte("2")}, {URL: "/b"}, {Method: "GET", URL: "/a", Body: []byte("1")},
		{URL: "/a", Body: []byte("1"), Headers: []Header{{Name: "A", Value: "b"}}},
	}}.groups()
	if want := []string{"GET /a (target 1)", "GET /a (target 2)", "GET /b", "GET /a (target 5)"}; !slices.Equal(names, want) || !slices.Equal(index, []int{0, 1, 2, 0, 3}) {
		t.Errorf("got %q, %v", names, index)
	}
}

func TestLargeBinaryTemplateArrivesWhole(t *testing.T) {
	everyWay(t, func(w way) {
		text := "\x00{{x}}" + strings.Repeat("a", 300_000)
		s := w.serve(func(n int64, rw http.ResponseWriter, r *http.Request) {
			body, err := io.ReadAll(r.Body)
			if err != nil || !bytes.HasPrefix(body, []byte(text+strconv.FormatInt(n, 10)+text)) || !bytes.HasSuffix(body, []byte("{{")) {
				rw.WriteHeader(http.StatusBadRequest)
			}
		})
		plan := w.plan(s.URL, 1, Pace{Requests: 11})
		plan.Templates, plan.Targets[0].Body = true, []byte(text+"{{counter}}"+text+strings.Repeat("{{random 1 200}}{{uuid}}", 3000)+"{{")
		w.outcome(w.run(plan), 11, 0)
	})
}
