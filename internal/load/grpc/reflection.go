package grpc

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protodesc"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/reflect/protoregistry"
	"google.golang.org/protobuf/types/descriptorpb"

	"github.com/twinlap/twinlap/internal/load"
	"github.com/twinlap/twinlap/internal/load/media"
	"github.com/twinlap/twinlap/internal/usage"
)

// The fields of grpc/reflection/v1/reflection.proto, which v1alpha numbers alike.
const (
	askFile, askSymbol, askServices          protowire.Number = 3, 4, 7
	answerFiles, answerServices, answerError protowire.Number = 4, 6, 7
	// Each answer has its list first. A service has its name first, and an error its code.
	firstField, errorMessage protowire.Number = 1, 2

	// maxFiles stops an endless chain of imports.
	maxFiles = 10_000
)

// reflection asks a server for its schema.
type reflection struct {
	*client
	// versions are those that the server may still have.
	versions []string
	// files holds nil for an import that the server lacks.
	files map[string]*descriptorpb.FileDescriptorProto
}

// reflectFiles returns the file that defines a service, with its imports.
func reflectFiles(ctx context.Context, plan load.Plan, base string, service protoreflect.FullName) (*protoregistry.Files, error) {
	c, err := newClient(plan, base)
	if err != nil {
		return nil, err
	}
	defer c.close()
	r := &reflection{c, []string{"v1", "v1alpha"}, map[string]*descriptorpb.FileDescriptorProto{}}
	switch err := r.fetch(ctx, askSymbol, string(service)); {
	case hasCode(err, codeUnimplemented):
		return nil, usage.Errorf("the server has no reflection to tell its schema: give --proto FILE, or have it call reflection.Register")
	case hasCode(err, codeNotFound):
		return nil, noService("the server", service, r.services(ctx))
	case err != nil:
		return nil, fmt.Errorf("asking for the schema, which --proto would spare: %w", err)
	}
	set := &descriptorpb.FileDescriptorSet{File: slices.DeleteFunc(slices.Collect(maps.Values(r.files)), func(f *descriptorpb.FileDescriptorProto) bool { return f == nil })}
	// Servers often lack a file that only defines options.
	files, err := protodesc.FileOptions{AllowUnresolvable: true}.NewFiles(set)
	if err != nil {
		return nil, fmt.Errorf("the server's schema cannot be read: %w; give --proto FILE", err)
	}
	return files, nil
}

// ask makes a call of its own for each question, so that no stream has to be kept open.
func (r *reflection) ask(ctx context.Context, question protowire.Number, name string) ([]byte, error) {
	request := protowire.AppendString(protowire.AppendTag(nil, question, protowire.BytesType), name)
	answer, err := r.call(ctx, "grpc.reflection."+r.versions[0]+".ServerReflection/ServerReflectionInfo", request)
	if hasCode(err, codeUnimplemented) && len(r.versions) > 1 {
		r.versions = r.versions[1:]
		return r.ask(ctx, question, name)
	}
	if failure := value(answer, answerError); failure != nil {
		code := media.ParseGRPCCode(fmt.Sprint(number(failure, firstField)))
		return nil, statusError{code, string(value(failure, errorMessage))}
	}
	return answer, err
}

// fetch adds the files that answer a question, and any import that did not come with them.
func (r *reflection) fetch(ctx context.Context, question protowire.Number, name string) error {
	answer, err := r.ask(ctx, question, name)
	if err != nil {
		return err
	}
	var imports []string
	for _, encoded := range values(value(answer, answerFiles), firstField) {
		file := new(descriptorpb.FileDescriptorProto)
		if err := proto.Unmarshal(encoded, file); err != nil {
			return err
		}
		if r.files[file.GetName()] == nil {
			r.files[file.GetName()], imports = file, append(imports, file.GetDependency()...)
		}
	}
	for _, name := range imports {
		if _, asked := r.files[name]; asked {
			continue
		}
		if r.files[name] = nil; len(r.files) > maxFiles {
			return errors.New("the schema has too many files")
		}
		if err := r.fetch(ctx, askFile, name); err != nil && !hasCode(err, codeNotFound) {
			return err
		}
	}
	return nil
}

// services is only for an error's advice, and so is empty if the server will not tell.
func (r *reflection) services(ctx context.Context) (names []string) {
	answer, _ := r.ask(ctx, askServices, "*")
	for _, service := range values(value(answer, answerServices), firstField) {
		names = append(names, string(value(service, firstField)))
	}
	return names
}
