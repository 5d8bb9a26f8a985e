package golang

import (
	"bytes"
	"os"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"actiond/internal/core/unit"
)

// shareOutput keeps what Go prints for a share, so that the job's own `go test` can print it as its own.
type shareOutput struct{ stdout, stderr bounded }

// bounded stops to grow once it is too large to be used.
type bounded struct{ content bytes.Buffer }

func (b *bounded) Write(p []byte) (int, error) {
	if b.content.Len() <= unit.MaxShareOutput {
		b.content.Write(p)
	}
	return len(p), nil
}

// width is how many packages Go tests at once.
func (c testCommand) width() int {
	for _, flag := range slices.Backward(c.flags) {
		if value, found := strings.CutPrefix(flag, "-p="); found {
			width, _ := strconv.Atoi(value) // Go refuses any other
			return width
		}
	}
	return runtime.GOMAXPROCS(0)
}

// endWithShares closes the group, and prints what other workers have run. It reports whether that has failed.
func (t *testRun) endWithShares(end *unit.End) (failed bool) {
	call := t.units.Call
	if t.awaits {
		call = t.units.Await
	}
	if t.share != nil {
		end.Printed = &unit.Printed{Stdout: unit.Pack(t.share.stdout.content.Bytes()), Stderr: unit.Pack(t.share.stderr.content.Bytes())}
	}
	reply, err := call(unit.Request{End: end})
	if err != nil {
		return t.awaits || t.share != nil // otherwise the group also ends with its check
	}
	for _, share := range reply.Printed {
		_, _ = os.Stderr.Write(share.Stderr.Bytes())
		t.Printf("%s", share.Stdout.Bytes())
	}
	return reply.Failed
}
