package grpc

import (
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"
	"path/filepath"
	"slices"

	"github.com/bufbuild/protocompile"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protodesc"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/reflect/protoregistry"
	"google.golang.org/protobuf/types/descriptorpb"

	"github.com/twinlap/twinlap/internal/load/targets"
	"github.com/twinlap/twinlap/internal/usage"
)

// UseFiles takes the schema from .proto files or descriptor sets. Imports are looked for in
// dirs, and then in each file's own folder and those above it.
func (c *Call) UseFiles(ctx context.Context, paths, dirs []string) error {
	all := new(protoregistry.Files)
	for _, path := range paths {
		read := compile
		if slices.Contains([]string{".protoset", ".binpb", ".pb", ".desc"}, filepath.Ext(path)) {
			read = readSet
		}
		files, err := read(ctx, path, dirs)
		if err != nil {
			return usage.Errorf("--proto: %w", err)
		}
		for _, file := range files {
			register(all, file)
		}
	}
	return c.encode(all)
}

// register adds a file and all that it imports. Of those that were read twice, the first stays.
func register(all *protoregistry.Files, file protoreflect.FileDescriptor) {
	if all.RegisterFile(file) != nil {
		return
	}
	for i := range file.Imports().Len() {
		register(all, file.Imports().Get(i).FileDescriptor)
	}
}

func compile(ctx context.Context, path string, dirs []string) ([]protoreflect.FileDescriptor, error) {
	text, err := targets.ReadText(path)
	if err != nil {
		return nil, err
	}
	own, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	for dirs = slices.Clip(dirs); own != filepath.Dir(own); own = filepath.Dir(own) {
		dirs = append(dirs, filepath.Dir(own))
	}
	imports := &protocompile.SourceResolver{ImportPaths: dirs, Accessor: func(path string) (io.ReadCloser, error) {
		text, err := targets.ReadText(path)
		return io.NopCloser(bytes.NewReader(text)), err
	}}
	compiler := protocompile.Compiler{Resolver: protocompile.WithStandardImports(protocompile.ResolverFunc(func(name string) (protocompile.SearchResult, error) {
		if name == path {
			return protocompile.SearchResult{Source: bytes.NewReader(text)}, nil
		}
		found, err := imports.FindFileByPath(name)
		if errors.Is(err, fs.ErrNotExist) {
			err = usage.Errorf("%s is not found: name the folder that this path starts from with --proto-path", name)
		}
		return found, err
	}))}
	files, err := compiler.Compile(ctx, path)
	if err != nil {
		return nil, err
	}
	return []protoreflect.FileDescriptor{files[0]}, nil
}

func readSet(_ context.Context, path string, _ []string) (files []protoreflect.FileDescriptor, err error) {
	data, err := targets.ReadFile(path)
	if err != nil {
		return nil, err
	}
	set := new(descriptorpb.FileDescriptorSet)
	var linked *protoregistry.Files
	if err = proto.Unmarshal(data, set); err == nil {
		linked, err = protodesc.NewFiles(set)
	}
	if err != nil {
		return nil, usage.Errorf("%s: %w; write it with 'buf build -o' or 'protoc --include_imports -o'", path, err)
	}
	return slices.Collect(linked.RangeFiles), nil
}
