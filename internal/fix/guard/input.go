package guard

import (
	"context"
	"errors"
	"slices"

	"actiond/internal/sys/git"
)

// InputOf returns the changes from one tree to another. It reads no more than the first most of them.
// Where that leaves some unread, tests come first.
func InputOf(ctx context.Context, before, after *git.Tree, most int) (input Input, err error) {
	for _, file := range before.Files {
		input.Files = append(input.Files, file.Path)
	}
	input.Read = func(path string) []byte {
		content, _ := before.Read(ctx, path, MaxFileSize) // a file that cannot be read offers no literals
		return content
	}
	written, deleted := after.Since(before)
	files := slices.Concat(written, deleted)
	if len(files) > most {
		files = testsFirst(slices.Concat(deleted, written))
	}
	for i, file := range files {
		change := Change{Path: file.Path}
		if i < most {
			var afterErr error
			change.Before, err = versionIn(ctx, before, file.Path)
			if change.After, afterErr = versionIn(ctx, after, file.Path); err != nil || afterErr != nil {
				return input, errors.Join(err, afterErr)
			}
		}
		input.Changes = append(input.Changes, change)
	}
	return input, nil
}

func testsFirst(files []git.File) []git.File {
	var tests, others []git.File
	for _, file := range files {
		if IsTest(file.Path) {
			tests = append(tests, file)
		} else {
			others = append(others, file)
		}
	}
	return append(tests, others...)
}

// BaseOf reads a base from a tree.
func BaseOf(ctx context.Context, name string, tree *git.Tree) Base {
	return Base{Name: name, Read: func(path string) []byte {
		content, err := tree.Read(ctx, path, MaxFileSize)
		if err != nil && !tree.Has(path) {
			return nil
		}
		return append([]byte{}, content...)
	}}
}

func versionIn(ctx context.Context, tree *git.Tree, path string) (*Version, error) {
	file, found := tree.Find(path)
	if !found {
		return nil, nil
	}
	if file.Mode == git.ModeSymlink || file.Mode == git.ModeSubmodule {
		return &Version{Opaque: true}, nil
	}
	content, err := tree.Read(ctx, path, MaxFileSize)
	if errors.Is(err, git.ErrTooLarge) {
		return &Version{Opaque: true}, nil
	}
	return &Version{Text: string(content)}, err
}
