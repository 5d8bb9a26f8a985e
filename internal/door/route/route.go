// Package route declares the API. From one declaration the server reads a request, the client writes one, and the
// OpenAPI document describes it. To add a route, declare it here and give it a handler in server's endpoints.
package route

import (
	"context"
	"encoding/json"
	"io"
)

// Route is one operation, which takes In and answers with Out.
//
// In is None, or a string or number for the one wildcard in the path, or a struct. A struct's fields with a path,
// query or header tag are parameters, which a doc or an enum tag explains. Those with a JSON key are the body; beside
// them a parameter is tagged `json:"-"`.
type Route[In, Out any] Spec

// None is the input of a route that takes nothing. Its value is nil.
type None = *struct{}

// Spec is what a route is, apart from its types.
type Spec struct {
	Pattern string // as http.ServeMux takes it
	Summary string
	Detail  string // more about the reply
	Access  Access
	// ForCaller marks a route that starts commands for the caller, or looks into its folder.
	ForCaller bool
	Status    int     // 0 means 200
	Media     string  // empty means JSON; in a stream, Out is one frame
	Also      []Reply // what else it may answer, errors aside
}

// Reply is one way to answer. A zero Status or Media means what it does in Spec.
type Reply struct {
	Status int
	Media  string
	Shape  any // a value of the body's type
}

// Media types of replies.
const (
	JSON   = "application/json"
	Lines  = "application/x-ndjson"
	Events = "text/event-stream"
	Text   = "text/plain; charset=utf-8"
	Binary = "application/octet-stream"
)

// Access says who may use a route on the service's port. The socket always asks for the token.
type Access int

// Open routes answer without the token, because LGH and ActionD's scripts send none.
const (
	WithToken Access = iota
	Open
	SocketOnly
)

// Sender carries a request to the API, and returns the body of a good reply.
type Sender interface {
	Send(context.Context, Request) (io.ReadCloser, error)
}

// Open returns the reply as it comes. The caller closes it.
func (r Route[In, Out]) Open(ctx context.Context, via Sender, in In) (io.ReadCloser, error) {
	return via.Send(ctx, r.Request(in))
}

// Call returns the decoded reply.
func (r Route[In, Out]) Call(ctx context.Context, via Sender, in In) (out Out, err error) {
	reply, err := r.Open(ctx, via, in)
	if err != nil {
		return out, err
	}
	defer reply.Close()
	err = json.NewDecoder(reply).Decode(&out)
	return out, err
}

// Via returns Call as a function, for code that knows no sender.
func (r Route[In, Out]) Via(via Sender) func(context.Context, In) (Out, error) {
	return func(ctx context.Context, in In) (Out, error) { return r.Call(ctx, via, in) }
}
