package workflow

import (
	"cmp"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/rhysd/actionlint"
	"go.yaml.in/yaml/v3"
)

// GitHub allows 256 jobs from a matrix; exclusions may cut a larger product down to that.
const maxCombinations = 1 << 14

// variant is one entry of a matrix.
type variant struct {
	values object
	shown  []string // the values that GitHub adds to the job's name
}

// shownOf lists what a job's name shows of a value: all within it that is not empty, in the order of the file.
func shownOf(value any, source *yaml.Node) (shown []string) {
	switch v := value.(type) {
	case object:
		for _, key := range keysOf(v, source) {
			shown = append(shown, shownOf(v[key], child(source, key))...)
		}
	case []any:
		for i, item := range v {
			shown = append(shown, shownOf(item, element(source, i))...)
		}
	default:
		if text := toString(v); text != "" {
			shown = []string{text}
		}
	}
	return shown
}

// element returns an item of a list, or an empty node where an expression gives the list.
func element(list *yaml.Node, i int) *yaml.Node {
	if list = target(list); list.Kind == yaml.SequenceNode && i < len(list.Content) {
		return target(list.Content[i])
	}
	return &yaml.Node{}
}

// matrix expands a job's matrix. It reads the YAML itself, since actionlint's tree has
// neither the order of keys nor quotes: false is not "false", and 3.10 is not "3.10".
func (e *evaluator) matrix(job *actionlint.Job) []variant {
	source := child(&e.workflow.source, "jobs", job.ID.Value, "strategy", "matrix")
	definition, _ := e.yamlValue(source).(object)
	keys := slices.DeleteFunc(keysOf(definition, source), func(key string) bool {
		return key == "include" || key == "exclude"
	})
	var entries []variant
	if len(keys) > 0 {
		entries = []variant{{values: object{}}}
	}
	for _, key := range keys {
		values, _ := definition[key].([]any)
		if len(entries)*len(values) > maxCombinations {
			e.at = job.Strategy.Matrix.Pos
			e.fail("the matrix has too many combinations: GitHub allows 256")
			return nil
		}
		entries = product(entries, key, values, child(source, key))
	}
	for _, excluded := range variants(definition["exclude"], child(source, "exclude")) {
		entries = slices.DeleteFunc(entries, func(entry variant) bool { return covers(entry.values, excluded.values) })
	}
	return include(entries, keys, variants(definition["include"], child(source, "include")))
}

// variants returns the entries of `include` or `exclude`.
func variants(list any, source *yaml.Node) (all []variant) {
	items, _ := list.([]any)
	for i, item := range items {
		if entry, ok := item.(object); ok {
			all = append(all, variant{entry, shownOf(entry, element(source, i))})
		}
	}
	return all
}

func product(entries []variant, key string, values []any, source *yaml.Node) (all []variant) {
	for _, entry := range entries {
		for i, value := range values {
			next := variant{maps.Clone(entry.values), slices.Concat(entry.shown, shownOf(value, element(source, i)))}
			next.values[key] = value
			all = append(all, next)
		}
	}
	return all
}

// include adds each extra to the original entries whose dimensions it does
// not contradict, or else as an entry of its own.
func include(entries []variant, keys []string, extras []variant) (all []variant) {
	all = slices.Clone(entries)
	for _, extra := range extras {
		dimensions := maps.Clone(extra.values)
		maps.DeleteFunc(dimensions, func(key string, _ any) bool { return !slices.Contains(keys, key) })
		merged := false
		for _, entry := range entries {
			if covers(entry.values, dimensions) {
				maps.Copy(entry.values, extra.values)
				merged = true
			}
		}
		if !merged {
			all = append(all, extra)
		}
	}
	return all
}

// covers reports whether value has all that part has.
func covers(value, part any) bool {
	wanted, ok := part.(object)
	if !ok {
		return order(value, part) == 0 || reflect.DeepEqual(value, part)
	}
	for key, want := range wanted {
		if !covers(member(value, key), want) {
			return false
		}
	}
	return true
}

func (e *evaluator) yamlValue(node *yaml.Node) any {
	node = target(node)
	switch node.Kind {
	case yaml.SequenceNode:
		list := make([]any, len(node.Content))
		for i, item := range node.Content {
			list[i] = e.yamlValue(item)
		}
		return list
	case yaml.MappingNode:
		o := object{}
		for i, key := range keysIn(node) {
			o[key] = e.yamlValue(node.Content[2*i+1])
		}
		return o
	}
	var value any
	if strings.Contains(node.Value, "${{") || node.Decode(&value) != nil {
		return e.value(&actionlint.String{Value: node.Value, Pos: &actionlint.Pos{Line: node.Line}})
	}
	switch v := value.(type) {
	case int:
		return float64(v)
	case nil, bool, float64:
		return v
	}
	return node.Value
}

// target returns what an alias or a document stands for.
func target(node *yaml.Node) *yaml.Node {
	if node.Kind == yaml.DocumentNode && len(node.Content) > 0 {
		return node.Content[0]
	}
	return cmp.Or(node.Alias, node)
}

// child follows keys down from a mapping. What is missing is an empty node.
func child(node *yaml.Node, keys ...string) *yaml.Node {
	for _, key := range keys {
		i := slices.Index(keysIn(node), strings.ToLower(key))
		if i < 0 {
			return &yaml.Node{}
		}
		node = target(node).Content[2*i+1]
	}
	return target(node)
}

// keysIn lists a mapping's keys in lower case, as GitHub ignores their case.
func keysIn(node *yaml.Node) (keys []string) {
	node = target(node)
	for i := 0; node.Kind == yaml.MappingNode && i < len(node.Content); i += 2 {
		keys = append(keys, strings.ToLower(target(node.Content[i]).Value))
	}
	return keys
}

// keysOf lists an object's keys: in the order of the file, where that spells them out.
func keysOf(o object, source *yaml.Node) []string {
	if keys := keysIn(source); keys != nil {
		return keys
	}
	return slices.Sorted(maps.Keys(o))
}
