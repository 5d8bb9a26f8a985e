package git

import (
	"context"
	"path"
	"slices"
)

func isAttributesFile(name string) bool { return path.Base(name) == ".gitattributes" }

// attributes holds the values of attributes, by path and then by name. One that is merely set has the value "set".
type attributes map[string]map[string]string

// attributesOf asks git for the named attributes of the paths.
func attributesOf(ctx context.Context, runner Runner, paths []string, names ...string) (attributes, error) {
	if len(paths) == 0 {
		return nil, nil
	}
	out, err := runner.Feed(ctx, joinRecords(paths), Private(append([]string{"check-attr", "-z", "--stdin"}, names...)...)...)
	found := attributes{}
	for record := range slices.Chunk(splitRecords(out), 3) {
		if len(record) < 3 || slices.Contains([]string{"unspecified", "unset", ""}, record[2]) {
			continue
		}
		if found[record[0]] == nil {
			found[record[0]] = map[string]string{}
		}
		found[record[0]][record[1]] = record[2]
	}
	return found, err
}

// Filters returns the name of the filter of each of the paths that has one.
func Filters(ctx context.Context, runner Runner, paths []string) (map[string]string, error) {
	found, err := attributesOf(ctx, runner, paths, "filter")
	filters := make(map[string]string, len(found))
	for name := range found {
		filters[name] = found.filter(name)
	}
	return filters, err
}

func (a attributes) filter(name string) string { return a[name]["filter"] }
