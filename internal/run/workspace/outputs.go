package workspace

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"strconv"
	"strings"

	"actiond/internal/sys/disk"
)

// outputList names, in order, where the numbered entries beside it belong.
const outputList = "paths.json"

// SetAside moves what checks have made into dir, so that the workspace can
// serve other runs. What set-ups made stays: they know how to make it again.
func (w *Workspace) SetAside(ctx context.Context, dir string) error {
	var outputs []string
	for _, c := range w.checkouts {
		names, err := c.others(ctx)
		if err != nil {
			return err
		}
		for _, name := range names {
			outputs = append(outputs, path.Join(c.path, name))
		}
	}
	for _, stamp := range w.state.Setups {
		for _, name := range stamp.Outputs {
			outputs = without(outputs, []string{strings.TrimSuffix(name, "/")})
		}
	}
	list, err := json.Marshal(outputs)
	if err := errors.Join(err, disk.RemoveAll(dir), os.MkdirAll(dir, 0o700)); err != nil {
		return err
	}
	for i, name := range outputs {
		if err := disk.Move(filepath.Join(w.Root, name), filepath.Join(dir, strconv.Itoa(i))); err != nil {
			return err
		}
	}
	return os.WriteFile(filepath.Join(dir, outputList), list, 0o600)
}

// BringBack undoes SetAside, in any workspace that holds the same tree. It works only once.
func (w *Workspace) BringBack(dir string) error {
	var outputs []string
	list, err := os.ReadFile(filepath.Join(dir, outputList))
	if err == nil {
		err = errors.Join(json.Unmarshal(list, &outputs), os.Remove(filepath.Join(dir, outputList)))
	}
	for i := 0; i < len(outputs) && err == nil; i++ {
		target := filepath.Join(w.Root, outputs[i])
		if err = disk.RemoveAll(target); err == nil {
			err = disk.Move(filepath.Join(dir, strconv.Itoa(i)), target)
		}
	}
	if err != nil {
		return fmt.Errorf("the outputs of the checks that it needs are lost (%w); `actiond retry` makes them again", err)
	}
	return nil
}
