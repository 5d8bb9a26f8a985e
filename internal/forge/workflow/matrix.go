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

// variant is one entry of a matrix.
type variant struct {
	values object
	shown  []string // the keys whose values GitHub adds to the job's name
}

// matrix expands a job's matrix.
func (e *evaluator) matrix(m *actionlint.Matrix) []variant {
	var entries []object
	var keys []string // the dimensions, in the order of the file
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
			return nil
		}
		entries = product(entries, key, values)
	}
	for _, excluded := range objects(definition["exclude"]) {
		entries = slices.DeleteFunc(entries, func(entry object) bool { return covers(entry, excluded) })
	}
	return include(entries, keys, extras(objects(definition["include"]), m.Include))
}

// extras gives each entry of `include` its keys, in the order of the file where that spells them out.
func extras(entries []object, source *actionlint.MatrixCombinations) (all []variant) {
	for i, entry := range entries {
		keys := slices.Sorted(maps.Keys(entry))
		if source != nil && len(source.Combinations) == len(entries) && source.Combinations[i].Expression == nil {
			assigns := source.Combinations[i].Assigns
			slices.SortFunc(keys, func(a, b string) int { return comparePlaces(assigns[a].Key.Pos, assigns[b].Key.Pos) })
		}
		all = append(all, variant{entry, keys})
	}
	return all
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
func include(entries []object, keys []string, extras []variant) (all []variant) {
	for _, entry := range entries {
		all = append(all, variant{entry, keys})
	}
	for _, extra := range extras {
		dimensions := maps.Clone(extra.values)
		maps.DeleteFunc(dimensions, func(key string, _ any) bool { return !slices.Contains(keys, key) })
		merged := false
		for _, entry := range entries {
			if covers(entry, dimensions) {
				maps.Copy(entry, extra.values)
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
