package heal

import (
	"bytes"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"
	"time"

	"actiond/internal/forge/github"
)

const (
	maxDelivery = 25 << 20 // GitHub's own limit
	// Anyone can make us read a body, so only a few large ones are held at once. A run's event has some 20 kB.
	smallDelivery   = 128 << 10
	largeDeliveries = 4
	readTimeout     = 30 * time.Second
	// A reply says what came of its event if that is known in time: a delivery that
	// follows a quiet spell waits for it, and one in a burst hardly does.
	quietSpell    = time.Second
	quietPatience = 3 * time.Second
	burstPatience = 40 * time.Millisecond
)

type webhook struct {
	*Healer
	setup *Setup
	large chan struct{}
	last  atomic.Int64 // when a delivery last came, in Unix nanoseconds
}

type webhookReply struct {
	OK      bool   `json:"ok"`
	Handled string `json:"handled,omitempty"`
	Reason  string `json:"reason,omitempty"`
}

// Webhook returns all that the setup's listener serves.
func (h *Healer) Webhook(s *Setup) http.Handler {
	hook, mux := &webhook{Healer: h, setup: s, large: make(chan struct{}, largeDeliveries)}, http.NewServeMux()
	mux.HandleFunc("POST /webhook/github", func(w http.ResponseWriter, r *http.Request) {
		status, reply := hook.receive(w, r)
		answer(w, status, reply)
	})
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, r *http.Request) {
		_, err := h.store.LatestRunEvent(r.Context())
		status := http.StatusOK
		if err != nil {
			status = http.StatusServiceUnavailable
		}
		answer(w, status, map[string]any{"ok": err == nil, "db": err == nil, "tick": s.SchedulerTickS})
	})
	return mux
}

func answer(w http.ResponseWriter, status int, body any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // fails only when the client has gone
}

func (hook *webhook) receive(w http.ResponseWriter, r *http.Request) (status int, reply webhookReply) {
	tooLarge := webhookReply{Reason: "too_large"}
	if r.ContentLength > maxDelivery {
		return http.StatusRequestEntityTooLarge, tooLarge
	}
	_ = http.NewResponseController(w).SetReadDeadline(time.Now().Add(readTimeout)) // every real connection has one
	source := http.MaxBytesReader(w, r.Body, maxDelivery)
	body, err := io.ReadAll(io.LimitReader(source, smallDelivery))
	if err == nil && len(body) == smallDelivery {
		select {
		case hook.large <- struct{}{}:
			defer func() { <-hook.large }()
		case <-time.After(quietPatience):
			return http.StatusServiceUnavailable, webhookReply{Reason: "busy"}
		}
		body, err = io.ReadAll(io.MultiReader(bytes.NewReader(body), source))
	}
	if _, over := errors.AsType[*http.MaxBytesError](err); over {
		return http.StatusRequestEntityTooLarge, tooLarge
	}
	if err != nil || !hook.signed(body, r.Header.Get("X-Hub-Signature-256")) {
		return http.StatusUnauthorized, webhookReply{}
	}
	if r.Header.Get("X-GitHub-Event") != "workflow_run" {
		return http.StatusOK, webhookReply{Reason: "unsupported_event"}
	}
	if strings.HasPrefix(r.Header.Get("Content-Type"), "application/x-www-form-urlencoded") {
		if form, _ := url.ParseQuery(string(body)); form.Has("payload") { // curl gives JSON this type too
			body = []byte(form.Get("payload"))
		}
	}
	event, err := github.ParseRunEvent(body)
	repo := hook.setup.repository(event.Repo)
	switch {
	case err != nil:
		return http.StatusBadRequest, webhookReply{Reason: "invalid_json"}
	case event.Action != "completed":
		return http.StatusOK, webhookReply{OK: true, Handled: handledIgnored}
	case repo == nil:
		return http.StatusOK, webhookReply{OK: true, Handled: handledOtherRepo}
	case event.Run.ID == 0:
		return http.StatusBadRequest, webhookReply{Reason: "missing_workflow_run"}
	}
	patience, now := burstPatience, time.Now().UnixNano()
	if time.Duration(now-hook.last.Swap(now)) > quietSpell {
		patience = quietPatience
	}
	handled, err := repo.deliver(r.Context(), event.Run, patience)
	if err != nil {
		hook.log.Error("a webhook delivery could not be stored", "error", err)
		return http.StatusServiceUnavailable, webhookReply{Reason: "not_stored"}
	}
	return http.StatusOK, webhookReply{OK: true, Handled: handled}
}

func (hook *webhook) signed(body []byte, signature string) bool {
	mac := hmac.New(sha256.New, []byte(hook.setup.WebhookSecret))
	mac.Write(body)
	return hmac.Equal([]byte(signature), []byte("sha256="+hex.EncodeToString(mac.Sum(nil))))
}
