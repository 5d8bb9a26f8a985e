package route

import (
	"actiond/internal/door/api"
	"actiond/internal/history"
)

// Jobs, which ActionD calls actions.
var (
	ListJobs = Route[history.Filter, []api.Action]{
		Pattern: "GET /api/jobs", Summary: "List jobs, the newest first and without diagnoses",
	}
	ListActions = Route[history.Filter, []api.Action]{
		Pattern: "GET /api/actions", Summary: "List jobs as /api/jobs does, and an echo for each run of an event",
	}
	ListEventJobs = Route[string, []api.Action]{
		Pattern: "GET /api/actions/by-event/{event_id}", Access: Open, Also: []Reply{{Shape: []api.ActionBrief{}}},
		Summary: "List an event's jobs, waiting up to 0.9 s for them to end",
		Detail: "The jobs, in brief without the token; none for an unknown event. " +
			"A ref whose jobs would mislead has one more entry, named verdict:REF and with its run's id. " +
			"It is running until the verdict is stored, and failed if that is no pass",
	}
	CountJobs = Route[None, int]{Pattern: "GET /api/action-count", Summary: "Count the stored jobs"}
	GetJob    = Route[string, api.Action]{Pattern: "GET /api/actions/{id}", Summary: "Get a job"}
	ReadLog   = Route[LogPart, string]{
		Pattern: "GET /api/actions/{id}/log", Summary: "Read a job's log, with secrets masked", Media: Text,
	}
	StreamLog = Route[LogStream, api.LogFrame]{
		Pattern: "GET /api/actions/{id}/stream", Summary: "Stream a job's log as server-sent events",
		Detail: "One event a line; the last has done", Media: Events,
	}
	GetArtifact = Route[Artifact, string]{
		Pattern: "GET /api/actions/{id}/artifacts/{file...}", Summary: "Download an artifact", Media: Binary,
	}
	AnalyzeJob = Route[string, api.ActionAnalysis]{
		Pattern: "GET /api/actions/{id}/diagnose", Summary: "Give a job's likeliest cause, in ActionD's terms",
	}
	CancelJob = Route[string, api.ActionReply]{
		Pattern: "POST /api/actions/{id}/cancel", Summary: "Stop a job", Detail: `The status is "error" if it had ended`,
	}
	RetryJob = Route[Caller, api.ActionReply]{
		Pattern: "POST /api/actions/{id}/retry", Summary: "Run a failed or cancelled job again", ForCaller: true,
		Detail: "The new job's id",
	}
	ApproveJob = Route[Caller, api.ActionReply]{
		Pattern: "POST /api/actions/{id}/approve", Summary: "Let a job that needs approval, or those of a run, go on",
		ForCaller: true,
	}
	CleanUp = Route[Age, api.Cleanup]{
		Pattern: "POST /api/actions/cleanup", Summary: "Delete ended runs and idle workspaces",
	}
	ClearJobs = Route[None, api.Cleared]{
		Pattern: "POST /api/actions/clear-all", Summary: "Cancel what runs, and delete every job",
	}
)

// LogPart is what to read of a job's log.
type LogPart struct {
	ID     string `path:"id"`
	Offset int64  `query:"offset" doc:"The byte to start at"`
	Follow bool   `query:"follow" doc:"Go on until the job ends"`
}

// LogStream is where to resume a job's stream.
type LogStream struct {
	ID    string `path:"id"`
	After string `header:"Last-Event-ID" doc:"The id of the frame to resume after"`
}

// Artifact names a file that a job lists.
type Artifact struct {
	ID   string `path:"id"`
	File string `path:"file"`
}

// Age says what a cleanup deletes.
type Age struct {
	Days *int `query:"days" doc:"Keep what is newer; 7 by default"`
	All  bool `query:"all" doc:"Delete at any age, and the artifacts of tags too"`
}
