package route

import (
	"actiond/internal/fix/turn"
	"actiond/internal/run/engine"
)

// What a coding agent's hooks and `check --watch` ask.
var (
	BeginTurn = Route[turn.Event, turn.Reply]{
		Pattern: "POST /api/turns/begin", Summary: "Note the working tree that an agent starts from", ForCaller: true,
	}
	NoteEdit = Route[turn.Event, turn.Reply]{
		Pattern: "POST /api/turns/edit", Summary: "Check ahead after an agent's edit, and get what the last one broke",
		ForCaller: true,
	}
	StopTurn = Route[turn.Event, turn.Reply]{
		Pattern: "POST /api/turns/stop", Summary: "Judge an agent's changes since it began", ForCaller: true,
	}
	AwaitEdit = Route[engine.Sighting, string]{
		Pattern: "POST /api/edits", Summary: "Wait until a working tree is in another state, and get that", ForCaller: true,
	}
)
