package grpc

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protodesc"
	"google.golang.org/protobuf/types/descriptorpb"

	"github.com/twinlap/twinlap/internal/load"
	"github.com/twinlap/twinlap/internal/usage"
)

const schema = `
-- shop/v1/shop.proto --
` + "\ufeff" + `syntax = "proto3";
package shop.v1;
import "shop/v1/item.proto";
service Shop {
  rpc Get(Item) returns (Item);
  rpc Watch(Item) returns (stream Item);
  rpc Fill(stream Item) returns (Item);
}
-- shop/v1/item.proto --
syntax = "proto3";
package shop.v1;
import "google/protobuf/duration.proto";
message Item { int32 id = 1; string full_name = 2; google.protobuf.Duration age = 3; }
-- broken.proto --
syntax = "proto3";
import "else/where.proto";
`

// item is {"id": 150, "fullName": "a", "age": "2s"}, after its prefix.
const (
	itemJSON = `{"id": 150, "fullName": "a", "age": "2s"}`
	item     = "\x00\x00\x00\x00\x0a" + "\x08\x96\x01" + "\x12\x01a" + "\x1a\x02\x08\x02"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func inSchemaDir(t *testing.T) {
	t.Chdir(t.TempDir())
	if err := os.CopyFS(".", must(txtar.FS(txtar.Parse([]byte(schema))))); err != nil {
		t.Fatal(err)
	}
}

func fromFile(t *testing.T, name, json, path string) (string, error) {
	c, err := NewCall(name, []byte(json))
	if err == nil {
		err = c.UseFiles(t.Context(), []string{filepath.FromSlash(path)}, nil)
	}
	return string(c.body), err
}

func shopFiles(t *testing.T) (set []*descriptorpb.FileDescriptorProto) {
	for file := must(compile(t.Context(), "shop/v1/shop.proto", nil))[0]; ; file = file.Imports().Get(0) {
		if set = append(set, protodesc.ToFileDescriptorProto(file)); file.Imports().Len() == 0 {
			return set
		}
	}
}

func TestMessageFromFiles(t *testing.T) {
	inSchemaDir(t)
	if err := os.WriteFile("shop.binpb", must(proto.Marshal(&descriptorpb.FileDescriptorSet{File: shopFiles(t)})), 0o600); err != nil {
		t.Fatal(err)
	}
	for _, c := range [][4]string{
		{"shop.v1.Shop/Get", itemJSON, "shop/v1/shop.proto", item},
		{"shop.v1.Shop.Watch", "\ufeff" + strings.Replace(itemJSON, "fullName", "full_name", 1) + "\r\n", "shop.binpb", item},
		{"/shop.v1.Shop/Get", "", "shop/v1/shop.proto", "\x00\x00\x00\x00\x00"},
	} {
		if got, err := fromFile(t, c[0], c[1], c[2]); err != nil || got != c[3] {
			t.Errorf("%v: got %q, %v", c, got, err)
		}
	}
}

func TestMistakesSayWhatToDo(t *testing.T) {
	inSchemaDir(t)
	const shop = "shop/v1/shop.proto"
	for _, c := range [][4]string{
		{"Get", "", shop, "helloworld.Greeter/SayHello"},
		{"shop.Shop/Get", "", shop, `did you mean "shop.v1.Shop"`},
		{"shop.v1.Shop/get", "", shop, `did you mean "Get"`},
		{"shop.v1.Shop/Fill", "", shop, "stream of messages from the client"},
		{"shop.v1.Shop/Get", `{"name": "hunter2"}`, shop, `unknown field "name"; its fields are: id, full_name, age`},
		{"shop.v1.Shop/Get", `{"id": "hunter2 a"}`, shop, "int32 field id; its"},
		{"shop.v1.Shop/Get", `{"age": "hunter2"}`, shop, "Duration"},
		{"shop.v1.Shop/Get", `{"id": hunter2}`, shop, "syntax error"},
		{"shop.v1.Shop/Get", `"hunter2"`, shop, "syntax error"},
		{"shop.v1.Shop/Get", `{"id": {{counter}}}`, shop, "encoded once"},
		{"shop.v1.Shop/Get", "", "broken.proto", "broken.proto:2:8: else/where.proto is not found"},
		{"shop.v1.Shop/Get", "", "missing.proto", "missing.proto"},
	} {
		if _, err := fromFile(t, c[0], c[1], c[2]); !usage.Is(err) || !strings.Contains(err.Error(), c[3]) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%v: got %v", c, err)
		}
	}
}

func field(number protowire.Number, value []byte) []byte {
	return protowire.AppendBytes(protowire.AppendTag(nil, number, protowire.BytesType), value)
}

// The tests in e2e have grpc-go's reflection. This server has only the old version,
// sends one file at a time, and wants TLS and a token.
func TestReflectionOfAnOldServer(t *testing.T) {
	inSchemaDir(t)
	files, asked := shopFiles(t), make(chan string, 100)
	s := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		question := must(firstMessage(must(io.ReadAll(r.Body))))
		asked <- r.URL.Path
		switch {
		case r.Header.Get("Authorization") == "":
			w.Header().Set("Grpc-Status", "16")
		case !strings.HasPrefix(r.URL.Path, "/api/grpc.reflection.v1alpha."):
			w.Header().Set("Grpc-Status", "12")
		default:
			w.Header().Set(http.TrailerPrefix+"Grpc-Status", "0")
			for i, file := range files {
				if string(value(question, askFile)) == file.GetName() || i == 0 && value(question, askSymbol) != nil {
					_, _ = w.Write(frame(field(answerFiles, field(firstField, must(proto.Marshal(file))))))
				}
			}
		}
	}))
	s.EnableHTTP2 = true
	s.StartTLS()
	defer s.Close()

	c := must(NewCall("shop.v1.Shop/Get", []byte(itemJSON)))
	plan := load.Plan{HTTP2: true, TLS: load.TLS{Insecure: true}, Targets: []load.Target{c.Target(s.URL + "/api/")}}
	if _, err := c.Complete(t.Context(), plan); !strings.Contains(fmt.Sprint(err), "UNAUTHENTICATED") {
		t.Errorf("without a token: %v", err)
	}
	plan.Headers = []load.Header{{Name: "Authorization", Value: "Bearer x"}}
	for range 2 {
		// One refusal, one try of v1 and three files, and none of them twice.
		if got := must(c.Complete(t.Context(), plan)).Targets[0]; string(got.Body) != item || len(asked) != 5 {
			t.Errorf("got %q after %d questions", got.Body, len(asked))
		}
	}
}

func FuzzAnswer(f *testing.F) {
	f.Add(frame(field(answerFiles, field(firstField, []byte("a")))))
	f.Add(frame([]byte{8, 1}))
	f.Fuzz(func(t *testing.T, body []byte) {
		message, _ := firstMessage(body)
		number(message, firstField)
		for _, found := range values(value(message, answerFiles), firstField) {
			if !strings.Contains(string(body), string(found)) {
				t.Fatalf("%q is not in the answer", found)
			}
		}
	})
}
