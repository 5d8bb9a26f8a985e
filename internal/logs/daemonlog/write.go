// Package daemonlog writes and reads the daemon's own log: one JSON object a
// line, each in one layer.
package daemonlog

import (
	"context"
	"io"
	"log/slog"
	"strings"

	"gopkg.in/natefinch/lumberjack.v2"
)

// The log is rotated at maxMegabytes, and keptFiles older ones stay beside it.
const (
	maxMegabytes = 10
	keptFiles    = 3
)

// Layer says whom a line is for.
type Layer string

// The layers.
const (
	Event    Layer = "event"    // what arrived from outside
	Dispatch Layer = "dispatch" // what the daemon did; also every line that names no layer
	Plugin   Layer = "plugin"   // how each command ended
	User     Layer = "user"     // each run's verdict
	AI       Layer = "ai"       // each job's result, as data
)

const layerKey = "layer"

// Layers lists them all.
func Layers() []string {
	return []string{string(Event), string(Dispatch), string(Plugin), string(User), string(AI)}
}

// Attr puts one log call in the layer.
func (l Layer) Attr() slog.Attr { return slog.String(layerKey, string(l)) }

// Open returns a logger that appends to path and, if console is not nil, prints there too.
func Open(path string, console io.Writer) (*slog.Logger, io.Closer) {
	file := &lumberjack.Logger{Filename: path, MaxSize: maxMegabytes, MaxBackups: keptFiles}
	var out io.Writer = file
	if console != nil {
		out = io.MultiWriter(file, console)
	}
	return slog.New(layered{slog.NewJSONHandler(out, &slog.HandlerOptions{ReplaceAttr: rename})}), file
}

// rename gives slog's own fields the names that ActionD's log has.
func rename(groups []string, attr slog.Attr) slog.Attr {
	if len(groups) > 0 {
		return attr
	}
	switch attr.Key {
	case slog.TimeKey:
		attr.Key = "timestamp"
	case slog.MessageKey:
		attr.Key = "message"
	case slog.LevelKey:
		attr.Value = slog.StringValue(strings.ToLower(attr.Value.String()))
	}
	return attr
}

// layered gives a layer to the lines that have none.
type layered struct{ slog.Handler }

func (h layered) Handle(ctx context.Context, record slog.Record) error {
	named := false
	record.Attrs(func(attr slog.Attr) bool {
		named = attr.Key == layerKey
		return !named
	})
	if !named {
		record = record.Clone()
		record.AddAttrs(Dispatch.Attr())
	}
	return h.Handler.Handle(ctx, record)
}

func (h layered) WithAttrs(attrs []slog.Attr) slog.Handler {
	return layered{h.Handler.WithAttrs(attrs)}
}
