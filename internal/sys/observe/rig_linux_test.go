package observe_test

import (
	"bytes"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"actiond/internal/sys/disk"
	"actiond/internal/sys/observe"
	"actiond/internal/sys/proc"
)

func TestMain(m *testing.M) {
	proc.SuperviseIfAsked()
	if len(os.Args) < 2 || os.Args[1] != "do" {
		m.Run()
		return
	}
	for _, step := range os.Args[2:] {
		if err := perform(strings.Split(step, ",")); err != nil {
			fmt.Println(err)
		}
	}
	unix.Exit(0) // under the race detector, os.Exit would wait for a second
}

// listeners stay open until the process ends.
var listeners []net.Listener

// perform makes the calls that a shell cannot.
func perform(words []string) (err error) {
	switch verb, args := words[0], words[1:]; verb {
	case "listen":
		var listener net.Listener
		if listener, err = net.Listen(args[0], args[1]); err == nil {
			listeners = append(listeners, listener)
		}
	case "dial":
		_, err = net.Dial(args[0], args[1])
	case "dial-own":
		_, err = net.Dial(listeners[0].Addr().Network(), listeners[0].Addr().String())
	case "look":
		_, _ = os.Stat(args[0])
	case "open-in":
		var folder int
		if folder, err = unix.Open(args[0], unix.O_DIRECTORY, 0); err == nil {
			_, err = unix.Openat(folder, args[1], unix.O_RDONLY, 0)
		}
	case "stat-or-fstat":
		err = unix.Fstatat(unix.AT_FDCWD, args[0], &unix.Stat_t{}, unix.AT_EMPTY_PATH)
	case "rename":
		err = unix.Rename(args[0], args[1])
	case "exchange":
		err = unix.Renameat2(unix.AT_FDCWD, args[0], unix.AT_FDCWD, args[1], unix.RENAME_EXCHANGE)
	case "observe":
		_, err = observe.Install()
	default:
		panic(verb)
	}
	return err
}

// place is a folder in which scripts run. In them, `act STEP...` calls perform.
type place struct {
	t       *testing.T
	dir     string
	options observe.Options
}

func newPlace(t *testing.T, furnishing string) *place {
	t.Helper()
	dir, err := os.MkdirTemp("", "observe") // short enough for a socket's path
	must(t, err)
	t.Cleanup(func() { _ = disk.RemoveAll(dir) })
	p := &place{t: t, dir: disk.Resolved(dir)}
	furnish := exec.Command("/bin/sh", "-ec", furnishing)
	furnish.Dir, furnish.Env = p.dir, p.env()
	if out, err := furnish.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	return p
}

func (p *place) env() []string { return []string{"PATH=/usr/bin:/bin", "HOME=" + p.dir} }

func (p *place) run(script string) (*observe.Observer, string) {
	p.t.Helper()
	self, err := os.Executable()
	must(p.t, err)
	var pool proc.Pool
	defer pool.Close()
	var out bytes.Buffer
	observer := observe.New(p.options)
	_, err = pool.Run(p.t.Context(), proc.Command{
		Argv: []string{"/bin/sh", "-c", `act() { "$0" do "$@"; }; ` + script, self},
		Dir:  p.dir, Env: p.env(), Stdout: &out, Observer: observer,
	})
	must(p.t, err)
	if !observer.Saw() && os.Getenv("ACTIOND_TEST_NO_SKIP") == "" {
		p.t.Skip("this system allows no observer")
	}
	return observer, out.String()
}

// touched sums up what a scope has done below the folder, as "name:letters" with the letters of "lrdwm".
func (p *place) touched(scope *observe.Scope) string {
	var all []string
	for path, touch := range scope.Touches {
		name, _ := filepath.Rel(p.dir, path)
		if !filepath.IsLocal(name) || name == "." {
			continue
		}
		name += ":"
		for bit, letter := range "lrdwm" {
			if touch.Access&(1<<bit) != 0 {
				name += string(letter)
			}
		}
		all = append(all, name)
	}
	slices.Sort(all)
	return strings.Join(all, " ")
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T comparable](t *testing.T, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("got %v, want %v", got, want)
	}
}
