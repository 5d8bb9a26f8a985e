package fleet

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
)

func (c orderClient) fetchOutputs(dir string) error {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	return c.request(c.link.ctx, http.MethodGet, "outputs", nil, func(archive io.Reader) error {
		return tar(c.link.ctx, archive, nil, "-x", dir)
	})
}

func (c orderClient) deliverOutputs(dir string) error {
	archive, feed := io.Pipe()
	packed := make(chan error, 1)
	go func() {
		packed <- tar(c.link.ctx, nil, feed, "-c", dir, ".")
		feed.Close()
	}()
	err := c.request(c.link.ctx, http.MethodPut, "outputs", archive, nil)
	archive.Close()
	return errors.Join(err, <-packed)
}

func tar(ctx context.Context, in io.Reader, out io.Writer, mode, dir string, members ...string) error {
	cmd := exec.CommandContext(ctx, "tar", append([]string{mode, "-f", "-", "-C", dir}, members...)...)
	cmd.Stdin, cmd.Stdout = in, out
	if err := cmd.Run(); err != nil {
		return fmt.Errorf("moving the outputs of the checks with tar: %w", err)
	}
	return nil
}
