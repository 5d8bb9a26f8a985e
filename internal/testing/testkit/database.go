package testkit

import (
	"context"
	"crypto/rand"
	"fmt"
	"net"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
)

// Database returns the address of an empty database: a SQLite file, unless the
// suite is being run on PostgreSQL.
func Database(tb testing.TB) string {
	tb.Helper()
	if url := DatabaseURL(tb); url != "" {
		return url
	}
	return filepath.Join(tb.TempDir(), "engine.db")
}

// DatabaseURL returns the URL of an empty schema in the database that
// ACTIOND_TEST_DATABASE_URL names, or "" without that variable.
func DatabaseURL(tb testing.TB) string {
	tb.Helper()
	url := os.Getenv("ACTIOND_TEST_DATABASE_URL")
	if url == "" {
		return ""
	}
	schema := "test_" + strings.ToLower(rand.Text())
	if err := execute(url, "CREATE SCHEMA "+schema); err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(func() { _ = execute(url, "DROP SCHEMA "+schema+" CASCADE") })
	if strings.Contains(url, "?") {
		return url + "&search_path=" + schema
	}
	return url + "?search_path=" + schema
}

func execute(url, statement string) error {
	conn, err := pgx.Connect(context.Background(), url)
	if err != nil {
		return err
	}
	defer conn.Close(context.Background())
	_, err = conn.Exec(context.Background(), statement)
	return err
}

// Postgres is a PostgreSQL server of a test's own, which it may crash.
type Postgres struct {
	URL    string
	tb     testing.TB
	dir    string
	port   int
	owner  *syscall.Credential
	server *exec.Cmd
}

// StartPostgres starts an empty server on loopback.
func StartPostgres(tb testing.TB) *Postgres {
	tb.Helper()
	Need(tb, "initdb", "postgres")
	p := &Postgres{tb: tb, port: FreePort(tb)}
	p.URL = fmt.Sprintf("postgres://actiond@127.0.0.1:%d/postgres?sslmode=disable", p.port)
	dir, err := os.MkdirTemp("/tmp", "postgres-")
	p.must(err)
	p.dir = dir
	if os.Geteuid() == 0 { // PostgreSQL refuses root
		nobody, err := user.Lookup("nobody")
		p.must(err)
		uid, _ := strconv.Atoi(nobody.Uid)
		gid, _ := strconv.Atoi(nobody.Gid)
		p.owner = &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}
		p.must(os.Chown(dir, uid, gid))
	}
	tb.Cleanup(func() {
		p.Crash()
		os.RemoveAll(dir)
	})
	if out, err := p.command("initdb", "--no-sync", "--auth=trust", "--username=actiond", "--encoding=UTF8", "--locale=C", ".").CombinedOutput(); err != nil {
		tb.Fatalf("%v: %s", err, out)
	}
	p.Start()
	return p
}

func (p *Postgres) command(name string, args ...string) *exec.Cmd {
	cmd := exec.Command(name, args...)
	cmd.Dir, cmd.SysProcAttr = p.dir, &syscall.SysProcAttr{Credential: p.owner}
	return cmd
}

// Start returns once the server answers.
func (p *Postgres) Start() {
	p.tb.Helper()
	// A crash of the server alone loses nothing without fsync.
	p.server = p.command("postgres", "-D", ".", "-p", strconv.Itoa(p.port), "-h", "127.0.0.1", "-k", "", "-c", "fsync=off")
	p.must(p.server.Start())
	ticker := time.NewTicker(20 * time.Millisecond)
	defer ticker.Stop()
	for deadline := time.Now().Add(time.Minute); execute(p.URL, "SELECT 1") != nil; <-ticker.C {
		if time.Now().After(deadline) {
			p.tb.Fatal("PostgreSQL did not start")
		}
	}
}

// Crash ends every process of the server at once, so that Start needs crash recovery.
func (p *Postgres) Crash() {
	if p.server != nil {
		_ = p.server.Process.Signal(syscall.SIGQUIT)
		_ = p.server.Wait()
		p.server = nil
	}
}

func (p *Postgres) must(err error) {
	p.tb.Helper()
	if err != nil {
		p.tb.Fatal(err)
	}
}

// FreePort returns a loopback port that nothing listens on.
func FreePort(tb testing.TB) int {
	tb.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		tb.Fatal(err)
	}
	defer listener.Close()
	return listener.Addr().(*net.TCPAddr).Port
}
