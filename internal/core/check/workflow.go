package check

// Workflow is one job of a GitHub Actions workflow, to be run as a check.
type Workflow struct {
	File       string            `json:"file"`                 // in the tree, or in its .github/workflows
	Job        string            `json:"job,omitempty"`        // its id, or its name on GitHub; empty means the only one
	Matrix     map[string]string `json:"matrix,omitempty"`     // values that the matrix entry must have
	Repository string            `json:"repository,omitempty"` // OWNER/NAME on GitHub, if known
}

// WorkflowJob is a Workflow with what planning has found out about it.
type WorkflowJob struct {
	Workflow
	Content []byte   `json:"content"` // of the file
	SHA     string   `json:"sha,omitempty"`
	Ref     string   `json:"ref,omitempty"`
	Hidden  []string `json:"hidden,omitempty"` // where the caller keeps credentials
}
