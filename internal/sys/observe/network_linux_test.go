package observe_test

import (
	"net"
	"strings"
	"testing"

	"actiond/internal/sys/observe"
)

// addresses has one of each kind that no other program uses.
func (p *place) addresses() map[string]string {
	return map[string]string{"port": "tcp,127.0.0.1:0", "path": "unix," + p.dir + "/socket", "name": "unix,@" + p.dir}
}

func (p *place) serve(address string) net.Listener {
	network, where, _ := strings.Cut(address, ",")
	listener, err := net.Listen(network, where)
	must(p.t, err)
	p.t.Cleanup(func() { listener.Close() })
	return listener
}

func TestACommandsOwnServerIsInSight(t *testing.T) {
	p := newPlace(t, "")
	for kind, address := range p.addresses() {
		observer, out := p.run("act listen," + address + " dial-own")
		equal(t, kind+": "+out+observer.Whole().Blind, kind+": ")
	}
}

func TestAnotherProgramsServerIsNotEvenIfTheCommandTriesToTakeItsAddress(t *testing.T) {
	p := newPlace(t, "")
	for _, address := range p.addresses() {
		taken := p.serve(address).Addr()
		address = taken.Network() + "," + taken.String()
		for _, steps := range []string{"dial," + address, "listen," + address + " dial," + address} {
			observer, _ := p.run("act " + steps)
			equal(t, observer.Whole().Blind, "it connects to "+taken.String())
		}
	}
}

func TestASocketThatIsNotThereIsAMissingPath(t *testing.T) {
	p := newPlace(t, "")
	observer, _ := p.run("act dial,unix,socket")
	equal(t, p.touched(observer.Whole())+observer.Whole().Blind, "socket:l")
}

func TestANamedPipeIsInSightOnlyIfTheCommandHasMadeIt(t *testing.T) {
	p := newPlace(t, "mkfifo foreign")
	observer, _ := p.run("mkfifo own; true <> own")
	equal(t, observer.Whole().Blind, "")
	observer, _ = p.run("true <> foreign")
	equal(t, observer.Whole().Blind, "it connects to "+p.dir+"/foreign")
}

func TestAScopeKnowsWhoseServerItHasCalled(t *testing.T) {
	p := newPlace(t, "")
	enter := " look," + observe.EnterMark + "/"
	observer, _ := p.run("act" + enter + "server listen,tcp,127.0.0.1:0" + enter + "client dial-own")
	scopes := observer.Take("")
	if calls := scopes["client"].Calls; len(calls) != 1 || calls[0] != scopes["server"] {
		t.Errorf("got %v of %v", calls, scopes)
	}
}
