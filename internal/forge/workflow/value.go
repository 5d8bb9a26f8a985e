package workflow

import (
	"encoding/json"
	"math"
	"strconv"
	"strings"
)

// The values of expressions are those of encoding/json, and the three types below.
type (
	object = map[string]any
	// unknown stands for a value that only GitHub has. It holds the value's name.
	unknown string
	// partial is an object whose missing properties are unknown, not null.
	partial struct {
		name  string
		known object
	}
	// filtered is the result of `.*`: a property of it is taken from each item.
	filtered []any
)

func truthy(value any) bool {
	switch v := value.(type) {
	case nil:
		return false
	case bool:
		return v
	case float64:
		return v != 0 && !math.IsNaN(v)
	case string:
		return v != ""
	}
	return true
}

func toString(value any) string {
	switch v := value.(type) {
	case nil:
		return ""
	case bool:
		return strconv.FormatBool(v)
	case float64:
		return strconv.FormatFloat(v, 'f', -1, 64)
	case string:
		return v
	case []any:
		return "Array"
	}
	return "Object"
}

func toNumber(value any) float64 {
	switch v := value.(type) {
	case nil, bool:
		if truthy(v) {
			return 1
		}
		return 0
	case float64:
		return v
	case string:
		var number float64
		if strings.TrimSpace(v) == "" || json.Unmarshal([]byte(v), &number) == nil {
			return number
		}
	}
	return math.NaN()
}

// order is negative, zero or positive, and NaN for values that cannot be compared.
// Strings ignore case; values of different types are compared as numbers.
func order(left, right any) float64 {
	l, leftIsString := left.(string)
	r, rightIsString := right.(string)
	if leftIsString && rightIsString {
		return float64(strings.Compare(strings.ToUpper(l), strings.ToUpper(r)))
	}
	return toNumber(left) - toNumber(right)
}

// field finds a property whatever its case.
func field(o object, name string) (any, bool) {
	if value, ok := o[name]; ok {
		return value, true
	}
	for key, value := range o {
		if strings.EqualFold(key, name) {
			return value, true
		}
	}
	return nil, false
}

func member(value, key any) any {
	switch v := value.(type) {
	case unknown:
		return v + "." + unknown(toString(key))
	case partial:
		if known, ok := field(v.known, toString(key)); ok {
			return known
		}
		return unknown(v.name + "." + toString(key))
	case object:
		property, _ := field(v, toString(key))
		return property
	case []any:
		if i := toNumber(key); i >= 0 && i < float64(len(v)) {
			return v[int(i)]
		}
	case filtered:
		picked := filtered{}
		for _, item := range v {
			if property := member(item, key); property != nil {
				picked = append(picked, property)
			}
		}
		return picked
	}
	return nil
}
