package observe_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"actiond/internal/sys/disk"
	"actiond/internal/sys/observe"
)

const someFiles = `mkdir -p dir/sub empty; echo 1 > file; echo 2 > other; echo 3 > dir/inner
	ln -s file link; ln -s link chain; ln -s dir/sub deep; ln -s nowhere dangling; ln -s loop loop
	ln -s "$PWD/dir" absolute; ln -s /bin/sh shell; echo '#!./shell' > script; chmod +x script`

func TestEachWayToUseAFileIsSeen(t *testing.T) {
	long := strings.Repeat("./", 200) + "file"
	for script, want := range map[string]string{
		"cat file":                   "file:r",
		"test -s file":               "file:r",
		"test -r file":               "file:l",
		"act stat-or-fstat,file":     "file:r",
		"cat missing dir/no/deeper":  "dir/no/deeper:l missing:l",
		"cat file/below":             "file/below:l",
		"echo dir/*":                 "dir:ld",
		"cat " + long:                "file:r",
		"cd dir && cat inner":        "dir/inner:r dir:l",
		"act open-in,dir,inner":      "dir/inner:r dir:l",
		"cat /proc/self/cwd/file":    "file:r",
		"(cat file &) | cat":         "file:r",
		"cat chain":                  "chain:r file:r link:r",
		"readlink chain":             "chain:lr",
		"cat dangling":               "dangling:r nowhere:l",
		"cat absolute/inner":         "absolute:r dir/inner:r",
		"cat deep/../inner":          "deep:r dir/inner:r dir/sub:l",
		"cat missing/../file":        "missing:l",
		"cat loop":                   "loop:r",
		"./script":                   "script:r shell:r",
		"echo >> file":               "file:w",
		"echo > file; cat file":      "file:m",
		"echo > new; cat new":        "new:m",
		"cat file; echo > file":      "file:rm",
		"true <> file":               "file:rw",
		"mkdir new; echo > new/a":    "new:m",
		"unlink file":                "file:w",
		"rmdir empty":                "empty:dw",
		"act rename,file,new":        "file:rw new:m",
		"act rename,file,other":      "file:rw other:m",
		"act rename,missing,other":   "missing:l",
		"act exchange,file,other":    "file:rw other:rw",
		"link file new; cat new":     "file:r new:m",
		"ln -s other new; cat new":   "new:m other:r",
		"echo > file/a; echo > no/a": "file/a:l no/a:l",

		"act rename,file,dir; cat dir/inner": "dir/inner:r dir:l file:l",
	} {
		t.Run(script[:min(len(script), 40)], func(t *testing.T) {
			p := newPlace(t, someFiles)
			observer, _ := p.run(script)
			equal(t, p.touched(observer.Whole()), want)
			equal(t, observer.Whole().Blind, "")
		})
	}
}

func TestAMoveThatIsRefusedHidesNoLaterRead(t *testing.T) {
	for script, read := range map[string]string{
		"mv file dir; cat dir/inner": "dir/inner", "mv -n file other; cat other": "other",
	} {
		p := newPlace(t, someFiles)
		observer, _ := p.run(script)
		if touch := observer.Whole().Touches[filepath.Join(p.dir, read)]; touch.Access&observe.Read == 0 {
			t.Errorf("%s: %s", script, p.touched(observer.Whole()))
		}
	}
}

func TestMovingAFolderIsBlindUnlessTheCommandHasMadeIt(t *testing.T) {
	p := newPlace(t, someFiles)
	observer, _ := p.run("mkdir own && mv own moved")
	equal(t, observer.Whole().Blind, "")
	observer, _ = p.run("mv dir renamed")
	equal(t, observer.Whole().Blind, "it moves the folder "+p.dir+"/dir")
}

func TestATouchSaysHowThePathWasFirstFound(t *testing.T) {
	p := newPlace(t, someFiles)
	p.options.Lists = func(string) bool { return true }
	file, entries := observe.Bytes(p.dir+"/file", disk.StampOf(p.dir+"/file")), observe.Entries(p.dir+"/dir", nil)
	observer, _ := p.run("cat file file; echo more >> file; echo dir/*; echo > dir/new")
	touches := observer.Whole().Touches
	const access = observe.Read | observe.Hashed | observe.Written
	equal(t, touches[p.dir+"/file"], observe.Touch{Stamp: file, Kind: observe.File, Access: access, Opens: 2})
	equal(t, touches[p.dir+"/dir"].Stamp, entries)
	equal(t, touches[p.dir+"/dir/new"].Kind, observe.Absent)
}

func TestOptionsPassOverPathsAndGlances(t *testing.T) {
	p := newPlace(t, someFiles)
	p.options.Ignores = func(path string, _ disk.Stamp, _ observe.Access) bool { return path == p.dir+"/other" }
	p.options.Glancers = func(string) []string { return []string{filepath.Base(disk.Resolved("/bin/sh"))} }
	observer, _ := p.run("cat other; test -s file; env test -s dir/inner")
	equal(t, p.touched(observer.Whole()), "dir/inner:r file:l")
}

func TestTemporaryFilesDoNotChangeASharedFolder(t *testing.T) {
	dir := t.TempDir()
	if err := os.Chmod(dir, 0o777|os.ModeSticky); err != nil {
		t.Fatal(err)
	}
	before := observe.Entries(dir, nil)
	_, err := os.MkdirTemp(dir, "")
	equal(t, observe.Entries(dir, nil), before)
	if err != nil || os.WriteFile(dir+"/shared", nil, 0o644) != nil || observe.Entries(dir, nil) == before {
		t.Errorf("a file that others may read is not counted: %v", err)
	}
}
