package mcp

import (
	"context"
	"net/http"
	"strconv"
	"strings"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

// ServeHTTP speaks streamable HTTP, with no sessions, so that a restart of the
// service loses nothing. It checks neither token, Host nor Origin: its mount does.
func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var selection Selection
	var err error
	if names := r.URL.Query().Get("toolsets"); names != "" {
		selection.Toolsets = strings.Split(names, ",")
	}
	if r.URL.Query().Has("read_only") {
		// A bare or mistyped value must not hand out the tools that write.
		selection.ReadOnly, err = strconv.ParseBool(r.URL.Query().Get("read_only"))
		selection.ReadOnly = selection.ReadOnly || err != nil
	}
	ctx, cancel := context.WithCancel(r.Context())
	defer cancel()
	protocol, err := s.protocol(ctx, selection)
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	options := &sdk.StreamableHTTPOptions{Stateless: true, DisableLocalhostProtection: true}
	sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return protocol }, options).ServeHTTP(w, r)
}
