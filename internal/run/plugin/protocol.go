package plugin

import (
	"cmp"
	"encoding/json"
	"strings"
	"time"

	"actiond/internal/sys/git"
)

// ArtifactVariable names the folder whose files are kept with the job.
const ArtifactVariable = "ARTIFACT_DIR"

// Input is what a plugin reads on stdin.
type Input struct {
	Event       json.RawMessage `json:"event"`
	RepoPath    string          `json:"repo_path"`
	ArtifactDir string          `json:"artifact_dir"`
}

// Origin is what asked for a run.
type Origin struct {
	ID      string          `json:"id"`
	Repo    string          `json:"repo"`
	Time    time.Time       `json:"time"`
	On      string          `json:"on"`
	Payload json.RawMessage `json:"payload,omitempty"` // of the real event, if there was one
}

// WithEvent takes over what a real event says about itself.
func (o Origin) WithEvent(raw json.RawMessage) Origin {
	var real struct {
		ID, Repo  string
		Timestamp time.Time
		Payload   json.RawMessage
	}
	if json.Unmarshal(raw, &real) == nil {
		o.ID, o.Repo, o.Time, o.Payload = cmp.Or(real.ID, o.ID), cmp.Or(real.Repo, o.Repo), cmp.Or(real.Timestamp, o.Time), real.Payload
	}
	return o
}

type payload struct {
	Changes      map[string]change   `json:"changes"`
	ChangedFiles map[string][]string `json:"changed_files,omitempty"`
}

type change struct {
	Action string `json:"action"`
	Old    string `json:"old"`
	New    string `json:"new"`
}

// Event returns the event for a plugin that runs on the snapshot. Without a real
// one it describes a push of the snapshot's commit, which changed the given files.
func (o Origin) Event(snapshot git.Snapshot, changedFiles func() []string) (json.RawMessage, error) {
	ref, event := cmp.Or(snapshot.Ref, "HEAD"), struct {
		ID           string    `json:"id"`
		Version      string    `json:"version"`
		Type         string    `json:"type"`
		Repo         string    `json:"repo"`
		Ref          string    `json:"ref,omitempty"`
		Payload      any       `json:"payload"`
		Timestamp    time.Time `json:"timestamp"`
		ChangedFiles []string  `json:"changed_files,omitempty"`
	}{ID: o.ID, Type: Trigger(o.On), Repo: strings.TrimSuffix(o.Repo, ".git") + ".git", Ref: snapshot.Ref, Payload: o.Payload, Timestamp: o.Time.UTC()}
	if len(o.Payload) > 0 {
		var real payload
		_ = json.Unmarshal(o.Payload, &real) // in another shape it still reaches the plugin
		event.ChangedFiles = real.ChangedFiles[ref]
		return json.Marshal(event)
	}
	none := strings.Repeat("0", len(snapshot.Tree))
	pushed := change{Action: "updated", Old: snapshot.Commit.Parent, New: cmp.Or(snapshot.Commit.ID, none)}
	if pushed.Old == "" || strings.HasPrefix(ref, "refs/tags/") {
		pushed.Action, pushed.Old = "created", none
	}
	made := payload{Changes: map[string]change{ref: pushed}}
	if event.ChangedFiles = changedFiles(); len(event.ChangedFiles) > 0 {
		made.ChangedFiles = map[string][]string{ref: event.ChangedFiles}
	}
	event.Payload = made
	return json.Marshal(event)
}
