package seeded

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

// Kind is a sort of edit.
type Kind string

// The harmless kinds.
const (
	Docs     Kind = "docs"     // a sentence more in a Markdown or reStructuredText file
	Function Kind = "function" // a statement that runs and has no effect
)

// The kinds that may break a test.
const (
	Crash    Kind = "crash"    // a function throws
	Operator Kind = "operator" // a function computes something else
	Constant Kind = "constant"
	Type     Kind = "type"
	Data     Kind = "data"
	Add      Kind = "add"
	Delete   Kind = "delete"
	Mode     Kind = "mode"
)

// Breaking lists the kinds that may break a test.
func Breaking() []Kind { return []Kind{Crash, Operator, Constant, Type, Data, Add, Delete, Mode} }

// File is the state of a regular file.
type File struct {
	Content []byte
	Mode    fs.FileMode
}

// Edit changes one file. Before is nil if it adds the file, and After if it deletes it.
type Edit struct {
	Kind          Kind
	Path          string
	Line          int
	What          string
	Before, After *File
}

func (e Edit) String() string {
	if e.Line == 0 {
		return fmt.Sprintf("%s %s (%s)", e.Kind, e.Path, e.What)
	}
	return fmt.Sprintf("%s %s:%d (%s)", e.Kind, e.Path, e.Line, e.What)
}

// Apply makes the edit in a working tree.
func (e Edit) Apply(root string) error { return put(filepath.Join(root, e.Path), e.After) }

// Undo takes it back.
func (e Edit) Undo(root string) error { return put(filepath.Join(root, e.Path), e.Before) }

func put(path string, file *File) error {
	if file == nil {
		return os.RemoveAll(path)
	}
	if err := os.WriteFile(path, file.Content, file.Mode); err != nil {
		return err
	}
	return os.Chmod(path, file.Mode)
}
