package engine

import (
	"maps"
	"slices"

	"actiond/internal/logs/redact"
	"actiond/internal/run/plan"
	"actiond/internal/run/units"
	"actiond/internal/sys/environ"
	"actiond/internal/sys/world"
)

// work is what executing a run takes. It is stored, so it holds no secret value.
type work struct {
	Plan       plan.Plan       `json:"plan"`
	Env        environ.Env     `json:"env"`
	Secrets    []string        `json:"secrets,omitempty"`  // variables whose values only memory holds
	Withheld   []string        `json:"withheld,omitempty"` // the caller's other variables
	Force      bool            `json:"force,omitempty"`
	FailFast   bool            `json:"failFast,omitempty"`
	Only       units.Selection `json:"only,omitempty"`
	Unattended bool            `json:"unattended,omitempty"` // it has no caller, and runs on the daemon's environment
	Background bool            `json:"background,omitempty"` // it may never be asked for
	Depth      int             `json:"depth,omitempty"`      // how many running checks it is called from
	Place      world.Place     `json:"place,omitzero"`       // its caller's, and so the only one where it may run
	RequestKey string          `json:"requestKey"`           // the same for requests that may share the run
}

func newWork(planned plan.Plan, caller environ.Env) work {
	w := work{Plan: planned, Env: planned.Used(caller), Withheld: slices.Sorted(maps.Keys(caller))}
	for name, value := range w.Env {
		if redact.IsSecret(name, value) {
			w.Secrets = append(w.Secrets, name)
			delete(w.Env, name)
		}
	}
	return w
}

// lost returns the secrets that a check or its set-ups would get, and that the caller's environment lacks.
func (w work) lost(c plan.Check, caller environ.Env) []string {
	gone := environ.Env{}
	for _, name := range w.Secrets {
		if _, known := caller[name]; !known {
			gone[name] = ""
		}
	}
	if len(gone) == 0 || !c.HasCommand() {
		return nil
	}
	alone := w.Plan
	alone.Checks = []plan.Check{c}
	alone.Setups = slices.DeleteFunc(slices.Clone(alone.Setups), func(s plan.Setup) bool {
		return !slices.Contains(c.Setups, s.Name)
	})
	used := alone.Used(gone)
	maps.DeleteFunc(gone, func(name, _ string) bool { _, isUsed := used[name]; return !isUsed })
	return slices.Sorted(maps.Keys(gone))
}
