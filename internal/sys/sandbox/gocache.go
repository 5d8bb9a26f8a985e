package sandbox

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	"actiond/internal/sys/disk"
)

// Without overlay mounts, Go would compile its standard library again in every
// empty cache. So this program stands in as GOCACHEPROG (Go 1.24 and later):
// it reads the user's cache too, and writes only the private one.
const goCacheProgram = "actiond-gocache"

func (set *CacheSet) readThroughGoCache(dir, private, users string) error {
	program, err := os.Executable()
	link := filepath.Join(dir, "programs", goCacheProgram)
	if err := errors.Join(err, os.RemoveAll(filepath.Dir(link)), os.MkdirAll(filepath.Dir(link), 0o700), os.Symlink(program, link)); err != nil {
		return err
	}
	set.Env["GOCACHEPROG"] = `"` + link + `" "` + private + `" "` + users + `"`
	set.Readable = append(set.Readable, filepath.Dir(link), program, users)
	return nil
}

// The messages of cmd/go/internal/cacheprog.
type (
	goCacheRequest struct {
		ID                 int64
		Command            string
		ActionID, OutputID []byte
		BodySize           int64
	}
	goCacheResponse struct {
		ID            int64
		Err           string   `json:",omitempty"`
		KnownCommands []string `json:",omitempty"`
		Miss          bool     `json:",omitempty"`
		OutputID      []byte   `json:",omitempty"`
		Size          int64    `json:",omitempty"`
		DiskPath      string   `json:",omitempty"`
	}
)

// serveGoCacheIfAsked never returns in a process that Go started as its cache.
func serveGoCacheIfAsked() {
	if filepath.Base(os.Args[0]) != goCacheProgram || len(os.Args) != 3 {
		return
	}
	if err := serveGoCache(os.Stdin, os.Stdout, os.Args[1], os.Args[2]); !errors.Is(err, io.EOF) {
		fmt.Fprintln(os.Stderr, goCacheProgram+":", err)
		os.Exit(1)
	}
	os.Exit(0)
}

func serveGoCache(in io.Reader, out io.Writer, private, users string) error {
	requests, responses := json.NewDecoder(in), json.NewEncoder(out)
	for response := (goCacheResponse{KnownCommands: []string{"get", "put", "close"}}); ; {
		var request goCacheRequest
		var body []byte
		err := responses.Encode(response)
		if err == nil {
			err = requests.Decode(&request)
		}
		if err == nil && request.BodySize > 0 {
			err = requests.Decode(&body)
		}
		if err != nil {
			return err
		}
		switch response = (goCacheResponse{}); request.Command {
		case "get":
			if response = getGoEntry(private, request.ActionID); response.Miss {
				response = getGoEntry(users, request.ActionID)
			}
		case "put":
			response = putGoEntry(private, request, body)
		}
		response.ID = request.ID
	}
}

// goEntry follows the layout of Go's own cache. Should that change, every read is a miss.
func goEntry(dir string, id []byte, kind string) string {
	return filepath.Join(dir, fmt.Sprintf("%.1x", id), fmt.Sprintf("%x-%s", id, kind))
}

func getGoEntry(dir string, action []byte) (found goCacheResponse) {
	entry, _ := os.ReadFile(goEntry(dir, action, "a")) // what cannot be read does not parse
	_, err := fmt.Sscanf(string(entry), "v1 %x %x %d", new([]byte), &found.OutputID, &found.Size)
	found.DiskPath = goEntry(dir, found.OutputID, "d")
	if output := disk.StampOf(found.DiskPath); err != nil || !output.IsRegular() || output.Size != found.Size {
		return goCacheResponse{Miss: true}
	}
	return found
}

func putGoEntry(dir string, request goCacheRequest, body []byte) goCacheResponse {
	output := goEntry(dir, request.OutputID, "d")
	entry := fmt.Appendf(nil, "v1 %x %x %20d %20d\n", request.ActionID, request.OutputID, len(body), time.Now().UnixNano())
	for _, file := range []struct {
		path    string
		content []byte
	}{{output, body}, {goEntry(dir, request.ActionID, "a"), entry}} {
		if err := errors.Join(os.MkdirAll(filepath.Dir(file.path), 0o700), disk.Replace(file.path, file.content, 0o600)); err != nil {
			return goCacheResponse{Err: err.Error()}
		}
	}
	return goCacheResponse{DiskPath: output}
}
