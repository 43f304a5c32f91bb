package study

import (
	"fmt"
	"io/fs"

	"golang.org/x/mod/modfile"
)

// A study that needs libraries keeps its go.mod and go.sum under these names:
// a folder with a go.mod is neither embedded nor released with twinlap.
const (
	requirementsFile = "study.mod"
	checksumsFile    = "study.sum"
)

// module returns the files of a built-in study as a module with the given path.
func (l Library) module(name, modulePath string) (tree, error) {
	folder, err := fs.Sub(l.Builtin, "studies/"+name)
	if err != nil {
		return nil, err
	}
	files, err := readTree(folder)
	if err != nil {
		return nil, err
	}
	requirements, needsLibraries := files[requirementsFile]
	if !needsLibraries {
		own, err := l.ownModule()
		if err != nil {
			return nil, err
		}
		files["go.mod"] = fmt.Appendf(nil, "module %s\n\ngo %s\n", modulePath, own.Go.Version)
		return files, nil
	}
	module, err := modfile.Parse(requirementsFile, requirements, nil)
	if err != nil {
		return nil, err
	}
	if err := module.AddModuleStmt(modulePath); err != nil {
		return nil, err
	}
	files["go.mod"], files["go.sum"] = modfile.Format(module.Syntax), files[checksumsFile]
	delete(files, requirementsFile)
	delete(files, checksumsFile)
	return files, nil
}

// modules returns all built-in studies, each a module under studies/ with the
// import path that it has in a clone.
func (l Library) modules() (tree, error) {
	own, err := l.ownModule()
	if err != nil {
		return nil, err
	}
	all := make(tree)
	for _, name := range l.Names() {
		dir := "studies/" + name
		files, err := l.module(name, own.Module.Mod.Path+"/"+dir)
		if err != nil {
			return nil, err
		}
		for file, content := range files {
			all[dir+"/"+file] = content
		}
	}
	return all, nil
}

// ownModule is twinlap's go.mod.
func (l Library) ownModule() (*modfile.File, error) {
	text, err := fs.ReadFile(l.Builtin, "go.mod")
	if err != nil {
		return nil, err
	}
	return modfile.Parse("go.mod", text, nil)
}
