// Package grpc turns a method's name and a message in JSON into an ordinary HTTP/2
// request. The message is encoded once, so neither the generator nor an agent needs a schema.
package grpc

import (
	"bytes"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/reflect/protoregistry"
	"google.golang.org/protobuf/types/dynamicpb"

	"github.com/twinlap/twinlap/internal/load"
	"github.com/twinlap/twinlap/internal/redact"
	"github.com/twinlap/twinlap/internal/usage"
)

// Call is a method and the message to send it. The zero Call means no gRPC.
// A copy made before the schema is known looks it up separately.
type Call struct {
	service protoreflect.FullName
	method  protoreflect.Name
	json    []byte
	// body is the message as it is sent, and nil until the schema is known.
	body []byte
}

// NewCall takes "pkg.Service/Method" or, as other tools write it, "pkg.Service.Method".
// Without JSON, the message is empty.
func NewCall(name string, json []byte) (Call, error) {
	full := protoreflect.FullName(strings.Replace(strings.TrimPrefix(name, "/"), "/", ".", 1))
	if !full.IsValid() || full.Parent() == "" {
		return Call{}, usage.Errorf("--grpc takes a service and its method, as in helloworld.Greeter/SayHello")
	}
	json, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), json)
	if len(bytes.TrimSpace(json)) == 0 {
		json = nil
	}
	if regexp.MustCompile(`\{\{ *[\w$.][^{}"]*\}\}`).Match(json) {
		return Call{}, usage.Errorf(`a --grpc message is encoded once, so it cannot hold a {{template}}: write a value, or \u007b for a brace that is text`)
	}
	redact.HideBytes(json)
	return Call{service: full.Parent(), method: full.Name(), json: json}, usage.Mark(err)
}

// Given reports whether there is a call.
func (c *Call) Given() bool { return c.method != "" }

// Name is "pkg.Service/Method".
func (c *Call) Name() string { return string(c.service) + "/" + string(c.method) }

// Target is the call to the server at base. It lacks its body until Complete.
func (c *Call) Target(base string) load.Target {
	path := "/" + c.Name()
	return load.Target{Method: "POST", URL: strings.TrimSuffix(strings.TrimSuffix(base, "/"), path) + path, Headers: callHeaders()}
}

func callHeaders() []load.Header {
	return []load.Header{{Name: "Content-Type", Value: "application/grpc"}, {Name: "TE", Value: "trailers"}}
}

// Complete gives the message to the plan's targets that came from Target. If the schema
// is not yet known, it asks their server. Without a call it changes nothing.
func (c *Call) Complete(ctx context.Context, plan load.Plan) (load.Plan, error) {
	if !c.Given() {
		return plan, nil
	}
	plan.Targets = slices.Clone(plan.Targets)
	for i, t := range plan.Targets {
		base, isCall := strings.CutSuffix(t.URL, "/"+c.Name())
		if !isCall {
			continue
		}
		if c.body == nil {
			files, err := reflectFiles(ctx, plan, base, c.service)
			if err == nil {
				err = c.encode(files)
			}
			if err != nil {
				return plan, err
			}
		}
		plan.Targets[i].Body = c.body
	}
	return plan, nil
}

func (c *Call) encode(files *protoregistry.Files) error {
	method, err := c.find(files)
	if err != nil {
		return err
	}
	if method.Input().IsPlaceholder() {
		return fmt.Errorf("the schema lacks %s, which %s takes: give its file with --proto", method.Input().FullName(), c.Name())
	}
	message := dynamicpb.NewMessage(method.Input())
	if c.json != nil {
		err = protojson.UnmarshalOptions{Resolver: dynamicpb.NewTypes(files)}.Unmarshal(c.json, message)
	}
	var encoded []byte
	if err == nil {
		encoded, err = proto.MarshalOptions{Deterministic: true}.Marshal(message)
	}
	if err != nil {
		return usage.Errorf("the body is no %s in JSON: %s; its fields are: %s", method.Input().FullName(), reason(err), fieldNames(method.Input()))
	}
	c.body = frame(encoded)
	return nil
}

// reason is the library's message without the value that it quotes, which may be a secret.
func reason(err error) string {
	text := strings.TrimSpace(strings.TrimPrefix(err.Error(), "proto:"))
	return regexp.MustCompile(`(?s)(invalid .*?(?: field \w+|value| key)|unexpected token):? (["\w{[.+-][^ ]*$|".*)`).ReplaceAllString(text, "$1")
}

func fieldNames(message protoreflect.MessageDescriptor) string {
	var names []string
	for i := range message.Fields().Len() {
		names = append(names, string(message.Fields().Get(i).Name()))
	}
	if len(names) == 0 {
		return "none"
	}
	return strings.Join(names, ", ")
}

func (c *Call) find(files *protoregistry.Files) (protoreflect.MethodDescriptor, error) {
	found, _ := files.FindDescriptorByName(c.service) // nil if there is none
	service, ok := found.(protoreflect.ServiceDescriptor)
	if !ok {
		var known []string
		for file := range files.RangeFiles {
			for i := range file.Services().Len() {
				known = append(known, string(file.Services().Get(i).FullName()))
			}
		}
		return nil, noService("the schema", c.service, known)
	}
	method := service.Methods().ByName(c.method)
	if method == nil {
		var known []string
		for i := range service.Methods().Len() {
			known = append(known, string(service.Methods().Get(i).Name()))
		}
		return nil, usage.Errorf("--grpc: %s has no method %s; %s", c.service, c.method, usage.Suggest(string(c.method), known))
	}
	if method.IsStreamingClient() {
		return nil, usage.Errorf("--grpc: %s takes a stream of messages from the client, which is not supported; choose a unary or server-streaming method", c.Name())
	}
	return method, nil
}

func noService(where string, name protoreflect.FullName, known []string) error {
	if len(known) == 0 {
		return usage.Errorf("--grpc: %s has no service %s, and names no other; give the file that defines it with --proto", where, name)
	}
	slices.Sort(known)
	return usage.Errorf("--grpc: %s has no service %s; %s", where, name, usage.Suggest(string(name), known))
}
