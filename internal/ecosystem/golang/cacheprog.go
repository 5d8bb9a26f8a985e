package golang

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"actiond/internal/ecosystem/helper"
	"actiond/internal/sys/disk"
	"actiond/internal/sys/environ"
	"actiond/internal/sys/sandbox"
)

// borrowBuilds keeps Go from compiling its standard library again in every empty cache. This program
// stands in as GOCACHEPROG (Go 1.24 and later): it reads the user's cache too, and writes only the private one.
func borrowBuilds(_ context.Context, _ environ.Env, set *sandbox.CacheSet, private, users string) error {
	if !disk.StampOf(users).IsDir() {
		return nil
	}
	program, err := os.Executable()
	set.Env["GOCACHEPROG"] = `"` + program + `" builtin go-cache "` + private + `" "` + users + `"`
	set.Readable = append(set.Readable, program, users)
	return err
}

// borrowModules makes the user's downloads a proxy, so that the network is not needed.
func borrowModules(ctx context.Context, env environ.Env, set *sandbox.CacheSet, _, users string) error {
	program, _ := env.LookPath("go", "")                       // its caches count only where it is installed
	cmd := exec.CommandContext(ctx, program, "env", "GOPROXY") // whose default depends on how Go was packaged
	cmd.Dir, cmd.Env = "/", env.List()
	proxy, _ := cmd.Output() // the checks report a broken Go
	set.Env["GOPROXY"] = "file://" + filepath.Join(users, "cache/download") + "," +
		cmp.Or(strings.TrimSpace(string(proxy)), "off")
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

func serveCache(s helper.Session, args []string) error {
	private, users := args[0], args[1]
	requests, responses := json.NewDecoder(os.Stdin), json.NewEncoder(s.Out)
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
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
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
	entry := fmt.Appendf(nil, "v1 %x %x %20d %20d\n", request.ActionID, request.OutputID, len(body),
		time.Now().UnixNano())
	for _, file := range []struct {
		path    string
		content []byte
	}{{output, body}, {goEntry(dir, request.ActionID, "a"), entry}} {
		if err := errors.Join(os.MkdirAll(filepath.Dir(file.path), 0o700),
			disk.Replace(file.path, file.content, 0o600)); err != nil {
			return goCacheResponse{Err: err.Error()}
		}
	}
	return goCacheResponse{DiskPath: output}
}
