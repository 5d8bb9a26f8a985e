// Package ecosystem lists the languages and families of tools that actiond knows, and adds up what their folders say.
package ecosystem

import (
	"reflect"
	"sync"

	"actiond/internal/ecosystem/deno"
	"actiond/internal/ecosystem/detect"
	"actiond/internal/ecosystem/dotnet"
	"actiond/internal/ecosystem/golang"
	"actiond/internal/ecosystem/java"
	"actiond/internal/ecosystem/makefile"
	"actiond/internal/ecosystem/native"
	"actiond/internal/ecosystem/node"
	"actiond/internal/ecosystem/other"
	"actiond/internal/ecosystem/php"
	"actiond/internal/ecosystem/python"
	"actiond/internal/ecosystem/repository"
	"actiond/internal/ecosystem/ruby"
	"actiond/internal/ecosystem/rust"
	"actiond/internal/ecosystem/scripts"
	"actiond/internal/ecosystem/spec"
	"actiond/internal/ecosystem/tasks"
)

// all is in the order of detection: each sees the projects of those before it.
var all = sync.OnceValue(func() []spec.Ecosystem {
	return []spec.Ecosystem{
		golang.Describe(),
		python.Describe(),
		node.Describe(),
		java.Describe(),
		rust.Describe(),
		deno.Describe(),
		ruby.Describe(),
		php.Describe(),
		native.Describe(),
		dotnet.Describe(),
		scripts.Describe(),
		makefile.Describe(),
		tasks.Describe(),
		repository.Describe(),
		other.Describe(),
	}
})

// Each returns the descriptions one by one. Callers must not change them.
func Each() []spec.Ecosystem { return all() }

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
