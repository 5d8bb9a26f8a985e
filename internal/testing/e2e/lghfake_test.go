package e2e

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/google/uuid"

	"actiond/internal/door/api"
	"actiond/internal/forge/lgh"
	"actiond/internal/sys/git"
)

// hub stands in for LGH: its files, its event socket and log, and its status API.
type hub struct {
	shell  // with ACTIOND_LGH_URL set
	folder string

	mu       sync.Mutex
	socket   net.Listener
	clients  []net.Conn
	down     bool                    // the HTTP API
	statuses map[string][]lgh.Status // all that were posted, by "repo commit"
}

const noCommit = "0000000000000000000000000000000000000000"

// newHub sets LGH up, with its socket still closed.
func newHub(m shell) *hub {
	h := &hub{folder: m.scratch("user/.localgithub"), statuses: map[string][]lgh.Status{}}
	mux := http.NewServeMux()
	mux.HandleFunc("GET /health", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "OK") })
	mux.HandleFunc("POST /api/repos/{repo}/commits/{sha}/status", h.takeStatus)
	mux.HandleFunc("GET /api/repos/{repo}/commits/{sha}/status", func(w http.ResponseWriter, r *http.Request) {
		if overall := h.overall(r.PathValue("repo"), r.PathValue("sha")); overall != "" {
			fmt.Fprintf(w, `{"commit_sha":%q,"overall":%q}`, r.PathValue("sha"), overall)
		} else {
			http.Error(w, `{"error":"status not found"}`, http.StatusNotFound)
		}
	})
	server := httptest.NewServer(mux)
	m.t.Cleanup(server.Close)
	m.t.Cleanup(h.close)
	h.shell = m.with("ACTIOND_LGH_URL=" + server.URL)
	h.write(files{h.folder + "/config.yaml": "data_dir: " + h.folder + "/data\n", h.folder + "/mappings.yaml": "repos:\n", h.eventLog(): ""})
	return h
}

func (h *hub) eventLog() string { return h.folder + "/data/events/events.jsonl" }

func (h *hub) locked(do func()) {
	h.mu.Lock()
	defer h.mu.Unlock()
	do()
}

func (h *hub) takeStatus(w http.ResponseWriter, r *http.Request) {
	var status lgh.Status
	if json.NewDecoder(r.Body).Decode(&status) != nil || !slices.Contains(strings.Fields("pending success failure error cancelled"), status.Status) {
		http.Error(w, "invalid status", http.StatusBadRequest)
		return
	}
	h.locked(func() {
		if key := strings.TrimSuffix(r.PathValue("repo"), ".git") + " " + r.PathValue("sha"); h.down {
			w.WriteHeader(http.StatusServiceUnavailable)
		} else {
			h.statuses[key] = append(h.statuses[key], status)
		}
	})
}

// history returns what LGH showed for a commit after each post.
func (h *hub) history(repo, commit string) (shown []string) {
	h.locked(func() {
		latest := map[string]string{}
		for _, status := range h.statuses[strings.TrimSuffix(repo, ".git")+" "+commit] {
			latest[status.Name] = strings.Replace(status.Status, "cancelled", "error", 1)
			order := []string{"failure", "error", "pending", "success"}
			states := slices.Collect(maps.Values(latest))
			shown = append(shown, order[slices.IndexFunc(order, func(state string) bool { return slices.Contains(states, state) })])
		}
	})
	return shown
}

func (h *hub) overall(repo, commit string) string {
	if shown := h.history(repo, commit); len(shown) > 0 {
		return shown[len(shown)-1]
	}
	return ""
}

func (h *hub) awaitStatus(commit, want string) {
	h.t.Helper()
	eventually(h.t, "LGH shows "+want, func() bool { return h.overall("demo", commit) == want })
}

// listen opens the socket, and waits for the service to connect.
func (h *hub) listen() {
	h.t.Helper()
	os.Remove(h.folder + "/data/lgh.sock")
	socket, err := net.ListenUnix("unix", &net.UnixAddr{Name: h.folder + "/data/lgh.sock"})
	must(h.t, err)
	socket.SetUnlinkOnClose(false) // LGH leaves it behind
	must(h.t, socket.SetDeadline(time.Now().Add(patience)))
	client, err := socket.Accept()
	must(h.t, err)
	h.socket, h.clients = socket, append(h.clients, client)
}

func (h *hub) close() {
	for _, client := range h.clients {
		client.Close()
	}
	if h.clients = nil; h.socket != nil {
		h.socket.Close()
	}
}

// add registers a working copy under a name that is neither its folder's nor the bare one's.
func (h *hub) add(name string, content files) shell {
	h.t.Helper()
	repo, bare := h.repo("src/"+name, content), h.scratch("bare/of-"+name+".git")
	h.git("init", "-q", "--bare", bare)
	repo.git("remote", "add", "lgh", bare)
	mappings := h.folder + "/mappings.yaml"
	h.write(files{mappings: h.read(mappings) + fmt.Sprintf("    - name: %s\n      source_path: %s\n      bare_path: %s\n", name, repo.dir, bare)})
	return repo
}

// record writes to the event log alone, as LGH does for a client that is away or behind.
func (h *hub) record(line string) {
	log, err := os.OpenFile(h.eventLog(), os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600)
	must(h.t, err)
	defer log.Close()
	_, err = log.WriteString(line + "\n")
	must(h.t, err)
}

// announce writes to the socket alone.
func (h *hub) announce(line string) {
	for _, client := range h.clients {
		_, err := fmt.Fprintln(client, line)
		must(h.t, err)
	}
}

func eventLine(repo string, changes ...git.RefChange) (id, line string) {
	id, kind, moved := uuid.NewString(), "git.push", map[string]any{}
	for _, change := range changes {
		moved[change.Ref] = map[string]string{"action": "updated", "old": noCommit, "new": change.New}
		if change.IsTag() {
			kind = "git.tag"
		}
	}
	content, _ := json.Marshal(map[string]any{"id": id, "type": kind, "repo": repo + ".git", "timestamp": time.Now(), "payload": map[string]any{"changes": moved}})
	return id, string(content)
}

// emit tells of changes to demo both ways, and returns the event's id.
func (h *hub) emit(changes ...git.RefChange) string {
	id, line := eventLine("demo", changes...)
	h.announce(line)
	h.record(line)
	return id
}

// push sends HEAD to its branch in the bare repository, without an event.
func push(repo shell) git.RefChange {
	repo.t.Helper()
	repo.git("push", "-qf", "lgh", "HEAD")
	return git.RefChange{Ref: repo.git("symbolic-ref", "HEAD"), New: repo.git("rev-parse", "HEAD")}
}

// settled is the test by which `lgh up` stops polling.
func settled(jobs []api.Action) bool {
	return len(jobs) > 0 && !slices.ContainsFunc(jobs, func(job api.Action) bool {
		return !slices.Contains([]string{"done", "failed", "cancelled"}, string(job.Status))
	})
}

// awaitEvent polls as `lgh up` does, and returns the event's jobs.
func (w web) awaitEvent(id string) (jobs []api.Action) {
	w.t.Helper()
	eventually(w.t, "the jobs of the event have ended", func() bool {
		jobs = parse[[]api.Action](w.ask(200, "GET /api/actions/by-event/"+id))
		return settled(jobs)
	})
	return jobs
}

// summary sums jobs up as "main/unit:passed v1/echo:passed", sorted.
func summary(jobs []api.Action) string {
	var words []string
	for _, job := range jobs {
		end := cmp.Or(string(job.Outcome), string(job.Status))
		words = append(words, fmt.Sprintf("%s/%s:%s", job.Branch+job.Tag, job.Name, end))
	}
	slices.Sort(words)
	return strings.Join(words, " ")
}
