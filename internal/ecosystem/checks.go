package ecosystem

import (
	"cmp"
	"context"
	"io"
	"sync"

	"actiond/internal/core/fault"
	"actiond/internal/core/testrun"
	"actiond/internal/ecosystem/detect"
	"actiond/internal/ecosystem/helper"
	"actiond/internal/ecosystem/reading"
)

// Builtins returns the built-in checks, and the means to find those that a tree calls for.
var Builtins = sync.OnceValue(func() *detect.Catalog {
	var rules []detect.Rules
	for _, e := range all() {
		rules = append(rules, e.Detection)
	}
	return detect.NewCatalog(rules)
})

var formats = sync.OnceValue(func() map[string]*reading.Format {
	formats := reading.GeneralFormats()
	for _, e := range all() {
		for name, format := range e.Readers {
			if general := formats[name]; general != nil {
				general.Extend(format)
			} else {
				formats[name] = &format
			}
		}
	}
	formats[reading.Script].Extend(*formats[reading.Linter])
	for name, format := range formats {
		if format.Unsure && name != reading.Unknown {
			format.Extend(*formats[reading.Unknown])
		}
	}
	return formats
})

// NewReader returns the reader that a check names. It hands keep each test's result.
func NewReader(name string, log io.Writer, keep func(testrun.Case)) *reading.Reader {
	return reading.NewReader(cmp.Or(formats()[name], formats()[reading.Unknown]), log, keep)
}

// RunHelper runs `actiond builtin NAME` in dir.
func RunHelper(ctx context.Context, dir string, out io.Writer, name string, args []string) error {
	session := helper.Session{Ctx: ctx, Dir: dir, Out: out, Tools: Known().Tools, Runtimes: Known().Runtimes}
	for _, command := range Known().Helpers {
		if command.Name == name && len(args) >= command.MinArgs {
			return command.Run(session, args)
		}
	}
	return fault.New(fault.Usage, "there is no helper %q with %d arguments; run built-ins with `actiond check NAME`",
		name, len(args))
}
