// Package fleet runs jobs on other machines. River says which job is next, and this package carries it there and back.
// A worker keeps one connection to the daemon for each of its slots, and that connection is its lease: once it falls
// silent the work goes back to the queue, and nothing more is heard of it. Files travel by plain HTTP.
package fleet

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"time"

	"actiond/internal/core/verdict"
	"actiond/internal/run/plan"
	"actiond/internal/run/units"
	"actiond/internal/sys/environ"
	"actiond/internal/sys/git"
)

// Route is the start of all paths that workers use.
const Route = "/workers/"

const connectPath = Route + "connect"

const (
	upgradeProtocol = "actiond-worker"
	versionHeader   = "Actiond-Worker-Version"

	pingInterval = 2 * time.Second
	// A worker gives its work up before the daemon hands it to another.
	workerPatience = 8 * time.Second
	daemonPatience = 11 * time.Second

	maxMessage = 32 << 20
)

// Token derives the workers' token, which opens nothing but Route.
func Token(daemonToken string) string {
	mac := hmac.New(sha256.New, []byte(daemonToken))
	mac.Write([]byte(upgradeProtocol))
	return hex.EncodeToString(mac.Sum(nil)[:16])
}

// A conversation on a slot's connection goes, with > for the daemon and < for the worker:
//
//	< hello
//	> order
//	< keys
//	> start, or done if the cache had them all
//	< waiting, started, failing, finished...   > cancel...
//	< done, and the next order may come
//
// An order for a share has only the first and the last of these.
type kind string

const (
	kindPing     kind = "ping"
	kindHello    kind = "hello"
	kindOrder    kind = "order"
	kindKeys     kind = "keys"
	kindStart    kind = "start"
	kindCancel   kind = "cancel"
	kindWaiting  kind = "waiting"
	kindStarted  kind = "started"
	kindFailing  kind = "failing"
	kindFinished kind = "finished"
	kindDone     kind = "done"
)

type message struct {
	Kind   kind            `json:"kind"`
	Hello  *hello          `json:"hello,omitempty"`
	Order  *order          `json:"order,omitempty"`
	Job    string          `json:"job,omitempty"`
	Text   string          `json:"text,omitempty"` // a reason, a workspace or an error
	List   []string        `json:"list,omitempty"` // jobs, keys, or changed files
	Result *verdict.Result `json:"result,omitempty"`
}

type hello struct {
	Instance string   `json:"instance"` // the same for all slots of one process
	Name     string   `json:"name"`
	Platform []string `json:"platform"`
	Labels   []string `json:"labels"` // with those of the platform
}

type order struct {
	Lease        string       `json:"lease"` // names the order in requests, until it ends
	Shelf        string       `json:"shelf"` // names the repository in requests for its units
	RepoID       string       `json:"repoId"`
	RepoName     string       `json:"repoName"`
	ObjectFormat string       `json:"objectFormat"`
	Shallow      string       `json:"shallow,omitempty"`
	Refs         string       `json:"refs"`
	Tips         [][]string   `json:"tips"` // the objects needed from the repository, then from each submodule
	Snapshot     git.Snapshot `json:"snapshot"`
	Plan         plan.Plan    `json:"plan"`
	JobIDs       []string     `json:"jobIds"`            // one for each check of the plan
	Env          environ.Env  `json:"env"`               // what the checks name in pass_env
	Restore      bool         `json:"restore,omitempty"` // see executor.Outputs
	Save         bool         `json:"save,omitempty"`
	Force        bool         `json:"force,omitempty"`
	FailFast     bool         `json:"failFast,omitempty"`

	Only    units.Selection `json:"only,omitempty"`
	Share   *units.Share    `json:"share,omitempty"` // all that is wanted, of the job ShareOf
	ShareOf string          `json:"shareOf,omitempty"`
}
