package ecosystem

import (
	"reflect"
	"sync"

	"actiond/internal/ecosystem/detect"
	"actiond/internal/ecosystem/spec"
)

// Known returns the sum of all descriptions, without the parts that Builtins and NewReader stand for.
// Callers must not change it.
var Known = sync.OnceValue(func() *spec.Ecosystem {
	sum := &spec.Ecosystem{}
	for _, e := range all() {
		e.Detection, e.Readers = detect.Rules{}, nil
		add(reflect.ValueOf(sum).Elem(), reflect.ValueOf(e))
	}
	return sum
})

// add joins lists and maps, field by field. So a new kind of knowledge needs nothing but its field.
func add(sum, more reflect.Value) {
	switch {
	case more.IsZero():
	case sum.Kind() == reflect.Struct:
		for i := range sum.NumField() {
			add(sum.Field(i), more.Field(i))
		}
	case sum.Kind() == reflect.Slice:
		sum.Set(reflect.AppendSlice(sum, more))
	default:
		if sum.IsNil() {
			sum.Set(reflect.MakeMap(sum.Type()))
		}
		for key, value := range more.Seq2() {
			sum.SetMapIndex(key, value)
		}
	}
}
