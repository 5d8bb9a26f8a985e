package console

import "testing"

func TestRemovingACheckAsksFirst(t *testing.T) {
	r := newRig(t)
	r.ask(200, "POST /checks/add", "name=extra&command=true&trigger=git.push")
	r.shows("/checks/extra", `action="/checks/remove" data-confirm="Remove extra`)
	r.ask(200, "POST /checks/remove", "name=extra")
	r.ask(404, "GET /checks/extra", "")
	r.ask(400, "POST /checks/remove", "name=go-lint")
}

func TestACheckThatCannotRunIsNotStored(t *testing.T) {
	r := newRig(t)
	for _, form := range []string{"command=+", "command=if", "command=true&timeout=5", "command=true&trigger=never"} {
		r.ask(400, "POST /checks/add", "name=extra&"+form)
	}
	r.ask(404, "POST /checks/add", "name=extra&command=true&repo=nope")
	r.ask(404, "GET /checks/extra", "")
	r.ask(400, "POST /checks/edit", "name=go-lint&command=true")
}

func TestACheckThatAPushLeavesOutSaysWhy(t *testing.T) {
	r := newRig(t)
	r.ask(200, "POST /checks/add", "name=extra&command=true&trigger=git.tag")
	r.shows("/checks", "runs only on a tag; <code>actiond check extra", "is only in another profile")
}
