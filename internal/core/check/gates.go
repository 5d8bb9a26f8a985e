package check

// The gates are the checks that the engine judges itself, with no process and no workspace.
const (
	PolicyGateName   = "policy_gate"
	ApprovalGateName = "approval-gate"
)

// Gates returns them all.
func Gates() []Check {
	return []Check{
		{Name: PolicyGateName, Kind: Gate, On: []string{OnPush}, Profiles: []string{"full", "release"}},
		{Name: ApprovalGateName, Kind: Gate, On: []string{OnTag}, Profiles: []string{"release"}, Approval: true},
	}
}

// HasCommand reports whether the check is a process, and not judged by the engine itself.
func (c Check) HasCommand() bool { return c.Kind != Record && c.Kind != Gate }
