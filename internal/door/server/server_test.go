package server

import (
	"strings"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"

	"actiond/internal/door/route"
)

func TestDescriptionIsValidAndHasEveryRoute(t *testing.T) {
	text, err := Description()
	if err != nil {
		t.Fatal(err)
	}
	document, err := openapi3.NewLoader().LoadFromData(text)
	if err == nil {
		err = document.Validate(t.Context()) // which also holds each path's wildcards against its parameters
	}
	if err != nil {
		t.Fatal(err)
	}
	for _, served := range New(Services{}, nil).Operations {
		method, address, _ := strings.Cut(strings.ReplaceAll(served.Pattern, "...", ""), " ")
		described := document.Paths.Value(address).GetOperation(method)
		if described.Summary == "" || described.Responses.Default() == nil {
			t.Errorf("%s lacks its summary or its errors", served.Pattern)
		}
		if (described.Security != nil) != (served.Access == route.Open) {
			t.Errorf("%s has the wrong access rule", served.Pattern)
		}
	}
}
