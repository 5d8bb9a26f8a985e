package e2e

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"actiond/internal/core/verdict"
	"actiond/internal/door/api"
	"actiond/internal/run/fleet"
	"actiond/internal/testing/testkit"
)

// team is a service that keeps its port through restarts, for workers to join.
type team struct {
	shell
	url, token string
}

func (s shell) team() team {
	s.t.Helper()
	s = s.with(fmt.Sprint("ACTIOND_PORT=", testkit.FreePort(s.t)))
	return team{shell: s, url: s.serve().url, token: strings.TrimSpace(s.actiond("token", "--worker").exits(0).stdout)}
}

// elsewhere is a shell on another machine: its home, state and tools are its own.
func (tm team) elsewhere(name string) shell {
	root := tm.scratch("machine-" + name)
	tm.write(files{root + "/bin/where": "#!/bin/sh\necho " + name + "\n"})
	return tm.in(root).with("HOME="+root, "ACTIOND_HOME="+root+"/state", "ACTIOND_DATABASE_URL=", "PATH="+root+"/bin:/usr/local/bin:/usr/bin:/bin", "ACTIOND_WORKER_TOKEN="+tm.token)
}

// colleague is a shell on another machine with the same tools.
func (tm team) colleague(name string) shell {
	root := tm.scratch("machine-" + name)
	tm.write(files{root + "/.config/go/telemetry/mode": "off"})
	return tm.in(root).with("HOME="+root, "ACTIOND_HOME="+root+"/state", "ACTIOND_DATABASE_URL=", "ACTIOND_WORKER_TOKEN="+tm.token)
}

func (tm team) startWorker(name string, flags ...string) *process {
	tm.t.Helper()
	return tm.elsewhere(name).startWorkerOf(tm.url, name, flags...)
}

func (s shell) startWorkerOf(url, name string, flags ...string) *process {
	s.t.Helper()
	worker := s.start(program, append([]string{"worker", "--server", url, "--name", name, "--slots", "1"}, flags...)...)
	s.t.Cleanup(func() {
		if worker.ProcessState == nil {
			_ = worker.Process.Kill()
			lacks(s.t, worker.wait().stderr, "DATA RACE", "panic")
		}
	})
	return worker
}

// worker returns once the daemon knows it.
func (tm team) worker(name string, flags ...string) *process {
	tm.t.Helper()
	worker := tm.startWorker(name, flags...)
	eventually(tm.t, "worker "+name+" has joined", func() bool { return tm.knows(name) })
	return worker
}

func (tm team) knows(name string) bool {
	return slices.ContainsFunc(tm.daemon().Workers, func(worker fleet.WorkerStatus) bool { return worker.Name == name })
}

func (s shell) job(id string) api.Action {
	s.t.Helper()
	return decode[api.Action](s.actiond("show", id, "--json").exits(0))
}

func TestAWorkerGetsTheExactTreeAndSendsLogsAndArtifactsBack(t *testing.T) {
	tm := newMachine(t).team()
	tm.worker("one")
	tm.repo("library", files{"source": "committed\n"})
	r := tm.repo("app", config(`checks:
  build: {run: 'where; git describe --dirty; cat new lib/source; echo "[$API_TOKEN][$ACTIOND_WORKER_TOKEN]"; echo made > out; : > empty', artifacts: [out, empty], pass_env: [API_TOKEN, 'ACTIOND_W*']}
  test: {run: 'grep -q made out && grep -q dirty new || { echo "error: the sums differ"; false; }', needs: [build]}`)).with("API_TOKEN=made-up-value-123")
	r.git("submodule", "add", "-q", tm.scratch("library"), "lib")
	r.commit(nil)
	r.git("tag", "-am", "release", "v1")
	r.write(files{"new": "dirty\n", "lib/source": "edited\n"})

	build := jobOf(t, r.check(pass), "build")
	equal(t, r.log(build), "one\nv1-dirty\ndirty\nedited\n[***][]\n")
	stored := r.job(build.ID)
	equal(t, fmt.Sprint(stored.Worker, stored.Artifacts, r.read(stored.ArtifactDir+"/out")), "one[empty out]made\n")
	r.write(files{"new": "changed\n"})
	contains(t, jobOf(t, r.check(fail), "test").Diagnosis.Signatures[0].Evidence, "the sums differ")
	r.write(config("checks: {rewrite: echo x > new}"))
	equal(t, fmt.Sprint(r.check(unknown).ChangedFiles), "[new]")
	tm.actiond("status").exits(0).says("one (linux")
}

func TestAWorkerNeedsNoFilesOfOlderCommitsAndNamesADamagedHistory(t *testing.T) {
	tm := newMachine(t).team()
	tm.worker("one")
	r := tm.repo("app", config("checks: {test: grep new data}").and(files{"data": "old\n"}))
	r.commit(files{"data": "new\n"})
	const object = `.git/objects/$(git rev-parse %s | sed 's|..|&/|')`
	r.sh("rm " + fmt.Sprintf(object, "HEAD~1:data")).exits(0) // as in a blobless clone
	r.check(pass)

	r.commit(files{"more": "unreadable\n"})
	r.commit(files{"more": ""})
	r.sh("f=" + fmt.Sprintf(object, "HEAD~1:more") + "; rm -f $f; echo rubbish > $f").exits(0)
	contains(t, r.check(unknown).Summary, "on the daemon's machine", "pack-objects")
}

func TestAPassIsReusedOnlyWhereTheToolsMatch(t *testing.T) {
	tm := newMachine(t).team()
	r := tm.repo("app", config("checks: {test: {run: where, runs_on: GPU}}"))
	tm.worker("plain")
	one := tm.worker("one", "--label", "gpu")
	equal(t, r.log(jobOf(t, r.check(pass), "test")), "one\n")
	equal(t, outcomes(r.check(pass)), "test:cached")
	tm.write(files{"machine-one/bin/where": "#!/bin/sh\necho upgraded\n"})
	equal(t, r.log(jobOf(t, r.check(pass), "test")), "upgraded\n")

	must(t, one.Process.Signal(syscall.SIGTERM))
	one.wait().exits(0)
	tm.worker("two", "--label", "gpu")
	equal(t, r.log(jobOf(t, r.check(pass), "test")), "two\n")
	contains(t, r.check(unknown, "--no-daemon").Summary, "no worker is connected with the labels GPU")
}

func TestIndependentChecksSpreadOverWorkersAndCanBeCancelledThere(t *testing.T) {
	tm := newMachine(t).team()
	tm.worker("one")
	tm.worker("two")
	gate := tm.gate("both")
	check := tm.repo("app", config("checks: {a: 'where; %s', b: 'where; %[1]s'}", gate.command())).startCheck()
	gate.await()
	gate.await()
	a, b := tm.jobs("--check", "a")[0], tm.jobs("--check", "b")[0]
	equal(t, a.Worker != b.Worker, true)
	eventually(t, "the log arrives while the job runs", func() bool { return tm.actiond("log", a.ID).stdout == a.Worker+"\n" })
	tm.actiond("cancel", a.ID).exits(0)
	gate.open()
	equal(t, outcomes(check.wait().verdict(unknown)), "a:cancelled b:passed")
}

func TestADeadWorkersJobGoesToAnotherUnlessItMayHaveHadEffects(t *testing.T) {
	tm := newMachine(t).team()
	gate := tm.gate("slow")
	r := tm.repo("app", config("checks:\n  make: touch made\n  test: {run: 'where; %s; test -e made', needs: [make]}\n  deploy: {run: '%[1]s', on: [tag]}", gate.command()))
	one := tm.worker("one")
	check := r.startCheck()
	first := gate.await()
	two := tm.worker("two")
	must(t, one.Process.Kill())
	gate.await()
	eventually(t, "the first attempt is gone", func() bool { return !alive(first) })
	gate.open()
	equal(t, r.log(jobOf(t, check.wait().verdict(pass), "test")), "two\n")

	check = r.startCheck("deploy")
	gate.await()
	tm.worker("three")
	must(t, two.Process.Kill())
	contains(t, check.wait().verdict(unknown).Summary, "may have had effects")
}

func TestOutputsReachAnApprovedCheckOnAnotherWorker(t *testing.T) {
	tm := newMachine(t).team()
	r := tm.repo("app", config("checks:\n  build: mkdir dist && where > dist/app\n  deploy: {run: cat dist/app; where, needs: [build], approval: true, runs_on: prod}"))
	one := tm.worker("one", "--label", "prod")
	deploy := jobOf(t, r.check(unknown), "deploy")
	must(t, one.Process.Signal(syscall.SIGTERM))
	one.wait().exits(0)
	tm.worker("two", "--label", "prod")
	tm.actiond("approve", deploy.ID).exits(0)
	tm.actiond("wait", deploy.ID).exits(0)
	equal(t, tm.log(deploy), "one\ntwo\n")
}

func TestAWorkerDeletesTheWorkspacesAndMirrorsThatItNoLongerUses(t *testing.T) {
	tm := newMachine(t).team()
	worker, machine := tm.worker("one"), tm.elsewhere("one")
	old, recent := tm.repo("old", files{".actiond.yml": "checks: {a: where}"}), tm.repo("recent", files{".actiond.yml": "checks: {b: where}"})
	old.check(verdict.Pass)
	recent.check(verdict.Pass)
	must(t, worker.Process.Signal(syscall.SIGTERM))
	worker.wait().exits(0)
	// Only now, since a workspace is still being cleaned after its verdict.
	machine.sh(`find state -path '*/old*' -exec touch -h -t 202001010000 {} +`).exits(0)
	eventually(t, "the worker has left", func() bool { return !tm.knows("one") })

	tm.worker("one")
	kept := func() string {
		return machine.sh(`cd state/workers/1; basename -a mirrors/*/*.git workspaces/*/1/tree/*`).stdout
	}
	eventually(t, "only what is recent is left", func() bool { return kept() == "recent.git\nrecent\n" })
	equal(t, tm.log(old.check(verdict.Pass, "--force").Jobs[0]), "one\n")
}

func TestSIGTERMLetsAWorkerFinishItsJob(t *testing.T) {
	tm := newMachine(t).team()
	gate := tm.gate("slow")
	worker := tm.worker("one", "--slots", "2")
	check := tm.repo("app", config("checks: {slow: '%s; where'}", gate.command())).startCheck()
	gate.await()
	must(t, worker.Process.Signal(syscall.SIGTERM))
	eventually(t, "it offers no free slot", func() bool { return tm.daemon().Workers[0].Slots == 1 })
	gate.open()
	equal(t, tm.log(jobOf(t, check.wait().verdict(pass), "slow")), "one\n")
	worker.wait().exits(0)
}

// cuttableProxy forwards to the address. While cut is locked, bytes wait and nothing is closed.
func cuttableProxy(t *testing.T, address string, cut *sync.RWMutex) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	t.Cleanup(func() { listener.Close() })
	pump := func(to, from net.Conn) {
		defer to.Close()
		for buffer := make([]byte, 32<<10); ; {
			n, err := from.Read(buffer)
			cut.RLock()
			_, _ = to.Write(buffer[:n])
			cut.RUnlock()
			if err != nil {
				return
			}
		}
	}
	go func() {
		for {
			near, err := listener.Accept()
			if err != nil {
				return
			}
			if far, err := net.Dial("tcp", address); err == nil {
				go pump(far, near)
				go pump(near, far)
			}
		}
	}()
	return "http://" + listener.Addr().String()
}

func TestAWorkerThatIsCutOffLosesItsJobAndItsLateResultIsRefused(t *testing.T) {
	tm := newMachine(t).team()
	gate := tm.gate("slow")
	var cut sync.RWMutex
	tm.worker("one", "--server", cuttableProxy(t, strings.TrimPrefix(tm.url, "http://"), &cut))
	check := tm.repo("app", config(`checks: {test: '%s; test "$(where)" = one'}`, gate.command())).startCheck()
	gate.await()
	tm.worker("two")
	cut.Lock()
	gate.open() // it passes there, and says so into the void
	gate.await()
	cut.Unlock()
	eventually(t, "the first worker is back", func() bool { return tm.knows("one") })
	gate.open()
	equal(t, tm.job(jobOf(t, check.wait().verdict(fail), "test").ID).Worker, "two")
}

func TestWorkersAuthenticateAndNeedTLSOffLoopback(t *testing.T) {
	tm := newMachine(t).team()
	away := tm.elsewhere("one")
	away.with("ACTIOND_WORKER_TOKEN=wrong").actiond("worker", "--server", tm.url).exits(2).says("401")
	away.with("ACTIOND_WORKER_TOKEN=").actiond("worker", "--server", tm.url).exits(2).says("token --worker")
	away.actiond("worker", "--server", "http://ci.invalid:3000").exits(2).says("use https://")
	web{t: t, url: tm.url}.header("Authorization", "Bearer "+tm.token).ask(401, "GET /api/actions")
	tm.actiond("stop").exits(0)
	tm.with("ACTIOND_WORKER_LISTEN=ci.invalid:3001").actiond("start", "-d").exits(2).says("need TLS")

	tm.writeCertificate()
	address := fmt.Sprint("127.0.0.1:", testkit.FreePort(t))
	tm.with("ACTIOND_WORKER_LISTEN="+address, "ACTIOND_TLS_CERT="+tm.path("cert.pem"), "ACTIOND_TLS_KEY="+tm.path("key.pem")).serve()
	away.actiond("worker", "--server", "https://"+address).exits(2).says("--ca")
	tm.worker("one", "--server", "https://"+address, "--ca", tm.path("cert.pem"))
	equal(t, tm.log(jobOf(t, tm.repo("app", config("checks: {test: where}")).check(pass), "test")), "one\n")
}

// writeCertificate makes cert.pem and key.pem, for 127.0.0.1 and the other addresses.
func (s shell) writeCertificate(addresses ...net.IP) {
	s.t.Helper()
	public, private, err := ed25519.GenerateKey(nil)
	must(s.t, err)
	template := &x509.Certificate{NotAfter: time.Now().Add(time.Hour), IPAddresses: append(addresses, net.IPv4(127, 0, 0, 1))}
	certificate, err := x509.CreateCertificate(rand.Reader, template, template, public, private)
	must(s.t, err)
	key, err := x509.MarshalPKCS8PrivateKey(private)
	must(s.t, err)
	s.write(files{
		"cert.pem": string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate})),
		"key.pem":  string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})),
	})
}
