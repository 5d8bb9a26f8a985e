package githubfake

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"sync"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/getkin/kin-openapi/openapi3filter"
	"github.com/getkin/kin-openapi/routers"
	"github.com/getkin/kin-openapi/routers/gorillamux"
)

type specification struct {
	document *openapi3.T
	router   routers.Router
}

var loadSpec = sync.OnceValues(func() (*specification, error) {
	_, here, _, _ := runtime.Caller(0)
	content, err := os.ReadFile(filepath.Join(filepath.Dir(here), "../../../shared/reference/github-data/openapi-subset.json"))
	if err != nil {
		return nil, err
	}
	document, err := openapi3.NewLoader().LoadFromData(content)
	if err != nil {
		return nil, err
	}
	document.Servers = openapi3.Servers{{URL: apiPrefix}}
	router, err := gorillamux.NewRouter(document)
	return &specification{document, router}, err
})

// spec is nil where the description is absent, and in benchmarks, which it would distort.
func (s *Server) spec() *specification {
	if _, benchmark := s.tb.(interface{ Loop() bool }); benchmark {
		return nil
	}
	spec, err := loadSpec()
	if err != nil {
		if !errors.Is(err, fs.ErrNotExist) {
			s.tb.Errorf("load GitHub's OpenAPI description: %v", err)
		}
		return nil
	}
	return spec
}

// checkExchange fails the test if the request or the reply breaks GitHub's description.
func (s *Server) checkExchange(r *http.Request, body []byte, reply *httptest.ResponseRecorder) {
	spec := s.spec()
	if spec == nil {
		return
	}
	r = r.Clone(r.Context())
	r.Body = io.NopCloser(bytes.NewReader(body))
	route, parameters, err := spec.router.FindRoute(r)
	if err != nil {
		s.tb.Errorf("%s %s is not in GitHub's API: %v", r.Method, r.URL, err)
		return
	}
	options := &openapi3filter.Options{AuthenticationFunc: openapi3filter.NoopAuthenticationFunc, SkipSettingDefaults: true, IncludeResponseStatus: true}
	request := &openapi3filter.RequestValidationInput{Request: r, PathParams: parameters, Route: route, Options: options}
	if err := openapi3filter.ValidateRequest(r.Context(), request); err != nil {
		s.tb.Errorf("the request %s %s breaks GitHub's description: %.600v", r.Method, r.URL, err)
	}
	for name := range r.URL.Query() {
		if route.Operation.Parameters.GetByInAndName("query", name) == nil {
			s.tb.Errorf("GitHub would ignore the parameter %s of %s", name, r.URL)
		}
	}
	switch reply.Code {
	case http.StatusNotModified:
	case http.StatusOK, http.StatusCreated, http.StatusNoContent, http.StatusFound:
		response := &openapi3filter.ResponseValidationInput{RequestValidationInput: request, Status: reply.Code, Header: reply.Header(), Options: options}
		if err := openapi3filter.ValidateResponse(r.Context(), response.SetBodyBytes(reply.Body.Bytes())); err != nil {
			s.tb.Errorf("the reply to %s %s breaks GitHub's description: %.600v", r.Method, r.URL, err)
		}
	default: // the description leaves out most of the errors that GitHub sends
		s.checkSchema("basic-error", reply.Body.Bytes())
	}
}

func (s *Server) checkSchema(name string, body []byte) {
	spec := s.spec()
	if spec == nil {
		return
	}
	var value any
	err := json.Unmarshal(body, &value)
	if err == nil {
		err = spec.document.Components.Schemas[name].Value.VisitJSON(value)
	}
	if err != nil {
		s.tb.Errorf("a %s breaks GitHub's description: %.600v", name, err)
	}
}
