package route

import (
	"actiond/internal/core/finding"
	"actiond/internal/core/verdict"
	"actiond/internal/door/api"
	"actiond/internal/history"
	"actiond/internal/run/engine"
)

// Runs. Where a route takes an id, that of a job stands for that job alone.
var (
	StartRun = Route[Submission, verdict.Run]{
		Pattern: "POST /api/runs", Summary: "Start a run, join an equal one, or answer from the cache", ForCaller: true,
		Detail: "The run or, with follow, one frame a line", Also: []Reply{{Media: Lines, Shape: api.Frame{}}},
	}
	RetryRun = Route[Following, verdict.Run]{
		Pattern: "POST /api/runs/{id}/retry", Summary: "Run what did not pass again, on the same tree", ForCaller: true,
		Detail: "The new run or, with follow, one frame a line", Also: []Reply{{Media: Lines, Shape: api.Frame{}}},
	}
	FollowRun = Route[Following, api.Frame]{
		Pattern: "POST /api/runs/{id}/follow", Summary: "Wait for the verdict",
		Detail: "One frame a line; the last has the verdict", Media: Lines,
	}
	ListRuns = Route[history.Filter, []verdict.Run]{
		Pattern: "GET /api/runs", Summary: "List runs, the newest first and without diagnoses",
	}
	GetRun = Route[string, verdict.Run]{
		Pattern: "GET /api/runs/{id}", Summary: "Get a run or, given a job's id, the verdict on that job",
	}
	ListTests = Route[Tests, history.Test]{
		Pattern: "GET /api/runs/{id}/tests", Summary: "List the tests of a run or a job that have ended, one a line",
		Media: Lines,
	}
	Why = Route[history.Question, verdict.Reasons]{
		Pattern: "POST /api/why", Summary: "Say what made each check of a checkout's last run, and each of its units, run",
		ForCaller: true,
	}
	CancelRun = Route[string, verdict.Run]{
		Pattern: "POST /api/runs/{id}/cancel", Summary: "Stop a run or a job, and wait until it has stopped",
	}
	AbandonRun = Route[string, verdict.Run]{
		Pattern: "POST /api/runs/{id}/abandon", Summary: "Stop a run, unless someone else wants its verdict",
	}
	DiagnoseRun = Route[Excerpts, finding.Diagnosis]{
		Pattern: "GET /api/runs/{id}/diagnosis", Summary: "Explain a job, or a run's failures",
	}
	ExpectPush = Route[string, verdict.Run]{
		Pattern: "POST /api/runs/{id}/expect-push",
		Summary: "Have the next push of the run's commit to its ref adopt the run",
	}
	ReceivePush = Route[api.PushRequest, []verdict.Run]{
		Pattern: "POST /api/pushes", Summary: "Start a run for each ref that has arrived in a repository",
		ForCaller: true,
	}
	ListLedger = Route[finding.LedgerFilter, []finding.Record]{
		Pattern: "GET /api/ledger", Summary: "List the failures seen, the latest first",
	}
	RecordFindings = Route[finding.Sighted, finding.Explanation]{
		Pattern: "POST /api/ledger", Summary: "Record the findings of a log made elsewhere, and get their history",
	}
)

// Streaming says how much a caller wants to hear of a run.
type Streaming struct {
	Follow   bool `query:"follow" json:"-" doc:"Stream frames until the verdict: the first state, and each failure"`
	Progress bool `query:"progress" json:"-" doc:"Send a frame for each change"`
	// Base is not kept with the run, so each follower names its own.
	Base string `query:"base" json:"-" doc:"When following: compare the failures with those of this revision"`
}

// Submission asks for a run.
type Submission struct {
	engine.Request
	Streaming
}

// Caller acts on a run or a job that exists. Its environment brings the secrets, which are not stored.
type Caller struct {
	ID  string   `path:"id" json:"-"`
	Env []string `json:"env,omitempty"`
}

// Following is a caller who may wait for the verdict.
type Following struct {
	Caller
	Streaming
}

// Excerpts limits a diagnosis. Zero is the default.
type Excerpts struct {
	ID       string `path:"id"`
	MaxLines int    `query:"max_lines" doc:"Of each excerpt"`
	MaxChars int    `query:"max_chars" doc:"Of each excerpt"`
}

// Tests chooses among the tests of a run or a job.
type Tests struct {
	ID     string `path:"id"`
	Failed bool   `query:"failed" doc:"Only those that failed"`
}
