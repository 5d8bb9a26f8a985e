package fleet

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"

	"actiond/internal/run/executor"
	"actiond/internal/sys/disk"
)

// Between the stages of a run, as around an approval, the daemon keeps what its
// checks have made as one archive, which only workers open.
func archiveOf(outputs executor.Outputs) string { return filepath.Join(outputs.Dir, "outputs.tar") }

func (a *assignment) keepOutputs(archive io.Reader) error {
	return disk.Fill(archiveOf(a.work.Outputs), os.O_TRUNC, 0o666, archive)
}

func fetchOutputs(l *link, dir string) error {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	l.send(message{Kind: kindWantOutputs})
	return l.receiveAll(func(archive io.Reader) error { return tar(l.ctx, archive, nil, "-x", dir) })
}

func deliverOutputs(l *link, dir string) {
	l.send(message{Kind: kindOutputs})
	l.endPack(tar(l.ctx, nil, chunker{l, message{Kind: kindPack}}, "-c", dir, "."))
}

func tar(ctx context.Context, in io.Reader, out io.Writer, mode, dir string, members ...string) error {
	cmd := exec.CommandContext(ctx, "tar", append([]string{mode, "-f", "-", "-C", dir}, members...)...)
	cmd.Stdin, cmd.Stdout = in, out
	if err := cmd.Run(); err != nil {
		return fmt.Errorf("moving the outputs of the checks with tar: %w", err)
	}
	return nil
}
