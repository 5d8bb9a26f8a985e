package check

// The checks that the engine judges itself, with no process and no workspace.
const (
	EchoName         = "echo"
	PolicyGateName   = "policy_gate"
	ApprovalGateName = "approval-gate"
)

// Echo returns the check that records what asked for a run.
func Echo() Check { return Check{Name: EchoName, Kind: Record, On: []string{OnPush, OnTag}} }

// EngineChecks returns the gates and echo.
func EngineChecks() []Check {
	return []Check{
		{Name: PolicyGateName, Kind: Gate, On: []string{OnPush}, Profiles: []string{"full", "release"}},
		{Name: ApprovalGateName, Kind: Gate, On: []string{OnTag}, Profiles: []string{"release"}, Approval: true},
		Echo(),
	}
}

// HasCommand reports whether the check is a process, and not judged by the engine itself.
func (c Check) HasCommand() bool { return c.Kind != Record && c.Kind != Gate }
