package git

import (
	"context"
	"path"
	"slices"
	"strings"
)

func isAttributesFile(name string) bool { return path.Base(name) == ".gitattributes" }

// attributes holds the values of attributes, by name and then by path. One that is merely set has the value "set".
type attributes map[string]map[string]string

// attributesOf asks git for the named attributes of the paths.
func attributesOf(ctx context.Context, runner Runner, paths []string, names ...string) (attributes, error) {
	if len(paths) == 0 {
		return nil, nil
	}
	args := append([]string{"check-attr", "-z", "--stdin"}, names...)
	out, err := runner.Isolated().Feed(ctx, joinRecords(paths), args...)
	found := attributes{}
	for _, name := range names {
		found[name] = map[string]string{}
	}
	for record := range slices.Chunk(strings.Split(out, "\x00"), 3) { // path, name, value
		if len(record) == 3 && !slices.Contains([]string{"unspecified", "unset", ""}, record[2]) {
			found[record[1]][record[0]] = record[2]
		}
	}
	return found, err
}

// Filters returns the name of the filter of each of the paths that has one.
func Filters(ctx context.Context, runner Runner, paths []string) (map[string]string, error) {
	found, err := attributesOf(ctx, runner, paths, "filter")
	return found["filter"], err
}
