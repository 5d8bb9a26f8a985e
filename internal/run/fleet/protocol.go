// Package fleet runs jobs on other machines. A worker keeps one connection to
// the daemon for each of its slots, and that connection is its lease: once it
// falls silent the work goes to another worker, and nothing more is heard from
// the first. Both ends of the protocol are here.
package fleet

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"time"

	"actiond/internal/core/verdict"
	"actiond/internal/run/plan"
	"actiond/internal/sys/environ"
	"actiond/internal/sys/git"
)

// Route is where workers connect.
const Route = "/workers/connect"

const (
	upgradeProtocol = "actiond-worker"
	versionHeader   = "Actiond-Worker-Version"

	pingInterval = 2 * time.Second
	// A worker gives its work up before the daemon hands it to another.
	workerPatience = 8 * time.Second
	daemonPatience = 11 * time.Second

	chunkSize  = 256 << 10
	maxMessage = 32 << 20
)

// Token derives the workers' token, which opens nothing but Route.
func Token(daemonToken string) string {
	mac := hmac.New(sha256.New, []byte(daemonToken))
	mac.Write([]byte(upgradeProtocol))
	return hex.EncodeToString(mac.Sum(nil)[:16])
}

// A conversation goes, with > for the daemon and < for the worker:
//
//	< hello
//	> order
//	< want, > pack..., > packEnd   (for each repository, if the worker lacks objects)
//	< wantOutputs, > pack..., > packEnd   (for a later stage of a run)
//	< keys
//	> start, or done if the cache had them all
//	< waiting, started, log, tests, artifact, finished...   > cancel...
//	< outputs, pack..., packEnd   (for an earlier stage of a run)
//	< done, and the next order may come
type kind string

const (
	kindPing        kind = "ping"
	kindHello       kind = "hello"
	kindOrder       kind = "order"
	kindWant        kind = "want"
	kindPack        kind = "pack"
	kindPackEnd     kind = "pack-end"
	kindWantOutputs kind = "want-outputs"
	kindOutputs     kind = "outputs"
	kindKeys        kind = "keys"
	kindStart       kind = "start"
	kindCancel      kind = "cancel"
	kindWaiting     kind = "waiting"
	kindStarted     kind = "started"
	kindLog         kind = "log"
	kindTests       kind = "tests"
	kindArtifact    kind = "artifact"
	kindFinished    kind = "finished"
	kindDone        kind = "done"
)

type message struct {
	Kind   kind            `json:"kind"`
	Hello  *hello          `json:"hello,omitempty"`
	Order  *order          `json:"order,omitempty"`
	Job    string          `json:"job,omitempty"`
	Text   string          `json:"text,omitempty"`   // a reason, an artifact's name, a workspace or an error
	List   []string        `json:"list,omitempty"`   // objects held, keys, or changed files
	Number int             `json:"number,omitempty"` // the repository wanted, or an artifact's mode
	Data   []byte          `json:"data,omitempty"`
	Result *verdict.Result `json:"result,omitempty"`
}

type hello struct {
	Instance string   `json:"instance"` // the same for all slots of one process
	Name     string   `json:"name"`
	Labels   []string `json:"labels"`
}

type order struct {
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
}
