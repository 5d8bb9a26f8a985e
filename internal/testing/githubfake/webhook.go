package githubfake

import (
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"net/http"
	"net/url"
	"strings"
	"time"
)

// Hook is a repository's webhook for workflow_run events.
type Hook struct {
	URL    string
	Secret string
	JSON   bool // GitHub's default is a form
}

// SetHook sets the webhook, which gets a ping. As on GitHub, deliveries may
// overtake each other, and one that fails is lost.
func (r *Repo) SetHook(hook Hook) {
	r.server.update(func() {
		r.hook = &hook
		r.deliver("ping", "webhook-ping", object{"zen": "Keep it simple.", "hook_id": 1})
	})
}

func (h *RunHandle) announce(action string) {
	if h.repo.hook != nil {
		h.repo.deliver("workflow_run", "webhook-workflow-run-"+strings.ReplaceAll(action, "_", "-"),
			object{"action": action, "workflow": h.repo.workflowJSON(h.workflow), "workflow_run": h.latest().json()})
	}
}

func (r *Repo) deliver(event, schema string, payload object) {
	s, hook := r.server, *r.hook
	payload["repository"], payload["sender"] = r.full(), r.owner()
	s.work.Go(func() {
		encoded, _ := json.Marshal(payload)
		s.checkSchema(schema, encoded)
		body, contentType := string(encoded), "application/json"
		if !hook.JSON {
			body, contentType = url.Values{"payload": {body}}.Encode(), "application/x-www-form-urlencoded"
		}
		request, err := http.NewRequestWithContext(s.ctx, http.MethodPost, hook.URL, strings.NewReader(body))
		if err != nil {
			s.tb.Errorf("webhook: %v", err)
			return
		}
		request.Header.Set("Content-Type", contentType)
		request.Header.Set("User-Agent", "GitHub-Hookshot/fake")
		request.Header.Set("X-GitHub-Event", event)
		request.Header.Set("X-GitHub-Delivery", rand.Text())
		if hook.Secret != "" {
			request.Header.Set("X-Hub-Signature-256", Sign(hook.Secret, body))
		}
		if response, err := (&http.Client{Timeout: 10 * time.Second}).Do(request); err == nil {
			response.Body.Close()
		}
	})
}

// Sign returns the X-Hub-Signature-256 header for a body.
func Sign(secret, body string) string {
	mac := hmac.New(sha256.New, []byte(secret))
	mac.Write([]byte(body))
	return "sha256=" + hex.EncodeToString(mac.Sum(nil))
}
