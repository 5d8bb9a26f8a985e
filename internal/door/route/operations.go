package route

import (
	"actiond/internal/fix/cycle"
	"actiond/internal/fix/fixer"
	"actiond/internal/history/runreport"
	"actiond/internal/run/engine"
)

// Operations that write to the caller's repository. One ends when its connection does.
var (
	Fix = Route[fixer.Order, News[fixer.Result]]{
		Pattern: "POST /api/fixes", Summary: "Check a working tree, and have an agent fix it; on the socket only",
		Detail: updates, Media: Lines, Access: SocketOnly, ForCaller: true,
	}
	Cycle = Route[cycle.Request, News[cycle.Result]]{
		Pattern: "POST /api/cycles", Summary: "Commit, check, and then push or roll back; on the socket only",
		Detail: updates, Media: Lines, Access: SocketOnly, ForCaller: true,
	}
	Interrupt = Route[string, struct{}]{
		Pattern: "POST /api/callers/{id}/interrupt", Access: SocketOnly,
		Summary: "Stop a caller's fixes and cycles, and wait until they have stopped; on the socket only",
	}
)

const updates = "One update a line; the last has the result, and may have an error beside it"

// News is one line of an operation's reply.
type News[Result any] struct {
	engine.Progress
	Result *Result `json:"result,omitempty"`
	Error  string  `json:"error,omitempty"`
	Status int     `json:"status,omitempty"` // that the error would have as a reply of its own
}

// Reports on a repository's commits.
var (
	Report = Route[runreport.Query, runreport.Report]{
		Pattern: "POST /api/reports", Summary: "Say which of the latest commits are verified", ForCaller: true,
	}
	Handoff = Route[runreport.Note, runreport.Handoff]{
		Pattern: "POST /api/handoffs", Summary: "Pack what is needed to go on from HEAD", ForCaller: true,
	}
)
