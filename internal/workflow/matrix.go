package workflow

import (
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/rhysd/actionlint"
	"go.yaml.in/yaml/v3"
)

// GitHub allows 256 jobs from a matrix; exclusions may cut a larger product down to that.
const maxCombinations = 1 << 14

// matrix expands a job's matrix. keys are its dimensions, in the order of the file.
func (e *evaluator) matrix(m *actionlint.Matrix) (entries []object, keys []string) {
	definition := object{}
	if m.Expression != nil {
		definition, _ = e.value(m.Expression).(object)
		keys = slices.DeleteFunc(slices.Sorted(maps.Keys(definition)), func(key string) bool { return key == "include" || key == "exclude" })
	} else {
		for _, row := range inFileOrder(m.Rows, rowPosition) {
			for key, candidate := range m.Rows { // a row given by an expression has no name
				if candidate == row {
					keys, definition[key] = append(keys, key), e.row(row)
				}
			}
		}
		definition["include"], definition["exclude"] = e.combinations(m.Include), e.combinations(m.Exclude)
	}

	if len(keys) > 0 {
		entries = []object{{}}
	}
	for _, key := range keys {
		values, _ := definition[key].([]any)
		if len(entries)*len(values) > maxCombinations {
			e.at = m.Pos
			e.fail("the matrix has too many combinations: GitHub allows 256")
			return nil, nil
		}
		entries = product(entries, key, values)
	}
	for _, excluded := range objects(definition["exclude"]) {
		entries = slices.DeleteFunc(entries, func(entry object) bool { return covers(entry, excluded) })
	}
	return include(entries, keys, objects(definition["include"])), keys
}

func rowPosition(row *actionlint.MatrixRow) *actionlint.Pos {
	if row.Expression != nil {
		return row.Expression.Pos
	}
	return row.Name.Pos
}

func product(entries []object, key string, values []any) []object {
	var all []object
	for _, entry := range entries {
		for _, value := range values {
			next := maps.Clone(entry)
			next[key] = value
			all = append(all, next)
		}
	}
	return all
}

// include adds each extra to the original entries whose dimensions it does
// not contradict, or else as an entry of its own.
func include(entries []object, keys []string, extras []object) []object {
	originals := len(entries)
	for _, extra := range extras {
		dimensions := maps.Clone(extra)
		maps.DeleteFunc(dimensions, func(key string, _ any) bool { return !slices.Contains(keys, key) })
		merged := false
		for _, entry := range entries[:originals] {
			if covers(entry, dimensions) {
				maps.Copy(entry, extra)
				merged = true
			}
		}
		if !merged {
			entries = append(entries, extra)
		}
	}
	return entries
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

func objects(list any) []object {
	var found []object
	values, _ := list.([]any)
	for _, value := range values {
		if o, ok := value.(object); ok {
			found = append(found, o)
		}
	}
	return found
}

func (e *evaluator) row(row *actionlint.MatrixRow) any {
	if row.Expression != nil {
		return e.value(row.Expression)
	}
	return e.yamlValue(&actionlint.RawYAMLArray{Elems: row.Values})
}

func (e *evaluator) combinations(list *actionlint.MatrixCombinations) any {
	if list == nil {
		return nil
	}
	if list.Expression != nil {
		return e.value(list.Expression)
	}
	var all []any
	for _, combination := range list.Combinations {
		if combination.Expression != nil {
			all = append(all, e.value(combination.Expression))
			continue
		}
		entry := object{}
		for key, assign := range combination.Assigns {
			entry[key] = e.yamlValue(assign.Value)
		}
		all = append(all, entry)
	}
	return all
}

func (e *evaluator) yamlValue(raw actionlint.RawYAMLValue) any {
	switch v := raw.(type) {
	case *actionlint.RawYAMLArray:
		list := make([]any, len(v.Elems))
		for i, item := range v.Elems {
			list[i] = e.yamlValue(item)
		}
		return list
	case *actionlint.RawYAMLObject:
		o := object{}
		for key, item := range v.Props {
			o[key] = e.yamlValue(item)
		}
		return o
	case *actionlint.RawYAMLString:
		if strings.Contains(v.Value, "${{") || e.workflow.isQuoted(v.Pos()) {
			return e.value(&actionlint.String{Value: v.Value, Pos: v.Pos()})
		}
		return plainScalar(v.Value)
	}
	return nil
}

// isQuoted recovers what actionlint's tree drops: false is not "false", and 3.10 is not "3.10".
func (w *Workflow) isQuoted(pos *actionlint.Pos) bool {
	if pos.Line < 1 || pos.Line > len(w.lines) {
		return false
	}
	column := 0
	for _, r := range w.lines[pos.Line-1] {
		if column++; column == pos.Col {
			return strings.ContainsRune(`"'|>`, r)
		}
	}
	return false
}

func plainScalar(source string) any {
	var value any
	if (&yaml.Node{Kind: yaml.ScalarNode, Value: source}).Decode(&value) != nil {
		return source
	}
	switch v := value.(type) {
	case int:
		return float64(v)
	case nil, bool, float64:
		return v
	}
	return source
}
