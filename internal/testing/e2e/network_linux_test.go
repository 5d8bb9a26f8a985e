package e2e

import (
	"fmt"
	"net"
	"os"
	"strings"
	"syscall"
	"testing"

	"actiond/internal/testing/testkit"
)

// host is a network namespace of the test's own, which a process keeps open.
type host struct {
	shell
	pid int
}

// enter returns the words that run a command on the host.
func (h host) enter(command ...string) []string {
	return append([]string{"--target", fmt.Sprint(h.pid), "--user", "--net", "--preserve-credentials"}, command...)
}

func (h host) run(script string) result {
	return h.start("nsenter", h.enter("sh", "-ec", script)...).wait()
}

// keep starts a process that the test ends with a signal.
func (s shell) keep(signal syscall.Signal, name string, args ...string) *process {
	p := s.start(name, args...)
	s.t.Cleanup(func() {
		_ = p.Process.Signal(signal) // it may have ended
		p.wait()
	})
	return p
}

func (s shell) hostOf(name string, args ...string) host {
	s.t.Helper()
	holder := s.keep(syscall.SIGKILL, name, append(args, "tail", "-f", "/dev/null")...)
	eventually(s.t, "the namespace is there", func() bool {
		command, _ := os.ReadFile(fmt.Sprintf("/proc/%d/comm", holder.Process.Pid))
		return string(command) == "tail\n"
	})
	return host{s, holder.Process.Pid}
}

// newSwitch is a host with a bridge, and no way to any other network.
func (s shell) newSwitch() host {
	h := s.hostOf("unshare", "--map-root-user", "--net")
	h.run("ip link add bridge0 type bridge; ip link set bridge0 up").exits(0)
	return h
}

// plug adds a host with the address 10.0.0.N, on the switch's port portN.
func (h host) plug(s shell, number int) host {
	added := s.hostOf("nsenter", h.enter("unshare", "--net")...)
	h.run(fmt.Sprintf("ip link add port%d type veth peer name eth0 netns %d; ip link set port%[1]d master bridge0 up", number, added.pid)).exits(0)
	added.run(fmt.Sprintf("ip address add 10.0.0.%d/24 dev eth0; ip link set eth0 up; ip link set lo up", number)).exits(0)
	return added
}

func (h host) startPostgres() {
	asUser := func(script string) []string { // PostgreSQL refuses root
		return h.enter("unshare", "--map-user=1000", "--map-group=1000", "sh", "-ec", script)
	}
	h.start("nsenter", asUser("initdb --no-sync --auth=trust --username=actiond --encoding=UTF8 --locale=C data;"+
		"echo 'host all all 10.0.0.0/24 trust' >>data/pg_hba.conf")...).wait().exits(0)
	h.keep(syscall.SIGQUIT, "nsenter", asUser("exec postgres -D data -h 10.0.0.1 -k '' -c fsync=off")...)
	eventually(h.t, "PostgreSQL answers", func() bool { return h.run("pg_isready -q -h 10.0.0.1").code == 0 })
}

func TestAcrossANetworkAPartitionCostsOnlyTheShareBehindIt(t *testing.T) {
	m := newRunnerMachine(t, "go", "unshare", "nsenter", "ip").with("ACTIOND_DATABASE_URL=", "ACTIOND_LEARN=off")
	testkit.Need(t, "initdb", "postgres")
	network, gate := m.newSwitch(), m.gate("both")
	network.plug(m, 1).startPostgres()
	m.writeCertificate(net.IPv4(10, 0, 0, 2))
	project := goSuite.project(m, goSuite.command).and(goSuite.noted(m, "a", gate.command()))
	r := m.repo("app", project.and(goSuite.noted(m, "b", gate.command()+`; test "${HOME##*-}" != 4`)))
	server := network.plug(r.with(shardAlways, "ACTIOND_DATABASE_URL=postgres://actiond@10.0.0.1/postgres?sslmode=disable",
		"ACTIOND_WORKER_LISTEN=10.0.0.2:3001", "ACTIOND_TLS_CERT="+m.path("cert.pem"), "ACTIOND_TLS_KEY="+m.path("key.pem")), 2)
	server.run("actiond start -d").exits(0)
	defer m.stopDaemon() // before its database goes
	tm := team{shell: m, token: strings.TrimSpace(server.run("actiond token --worker").exits(0).stdout)}
	join := func(number int) {
		name := fmt.Sprint(number)
		worker := network.plug(tm.colleague(name), number)
		worker.keep(syscall.SIGKILL, "nsenter", worker.enter(
			"actiond", "worker", "--server", "https://10.0.0.2:3001", "--ca", m.path("cert.pem"), "--name", name, "--slots", "1")...)
		eventually(t, "worker "+name+" has joined", func() bool { return tm.knows(name) })
	}
	join(3)
	join(4)

	check := server.start("nsenter", server.enter("actiond", "check", "--json")...)
	gate.await()
	gate.await()
	join(5)
	network.run("ip link set port4 nomaster").exits(0)
	gate.open()
	gate.open() // b fails on worker 4, which cannot say so
	gate.await()
	network.run("ip link set port4 master bridge0").exits(0)
	eventually(t, "worker 4 is back", func() bool { return tm.knows("4") })
	gate.open()
	job := jobOf(t, check.wait().verdict(pass), "test")
	equal(t, fmt.Sprint(job.Tests.Run, job.Units.Shares, m.daemon().Postgres), "2 2 true")
	equal(t, m.ranSince(), "a b b")

	network.run("ip link set port1 nomaster").exits(0) // the database goes silent
	server.run("actiond stop").exits(0)
}
