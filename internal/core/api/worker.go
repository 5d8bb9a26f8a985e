package api

// Worker describes a connected worker.
type Worker struct {
	Name   string   `json:"name"`
	Labels []string `json:"labels"`
	Slots  int      `json:"slots"`
	Busy   int      `json:"busy"`
}
