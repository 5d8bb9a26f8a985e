package cli

import (
	"cmp"
	"os/exec"
	"runtime"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"actiond/internal/core/fault"
	"actiond/internal/core/verdict"
	"actiond/internal/door/client"
	"actiond/internal/door/console"
	"actiond/internal/door/route"
	"actiond/internal/sys/home"
)

// openerPatience is how long an opener may take to fail. One that is still there then is the browser itself.
const openerPatience = time.Second

type opening struct {
	URL    string `json:"url"` // signs a browser in, unless one was opened with it
	Opened bool   `json:"opened"`
}

func (a *app) openCommand() *cobra.Command {
	var printOnly bool
	command := &cobra.Command{
		Use: "open [ID]", Short: "Open the web console, at a run or job if given",
		Long: `Starts the service if need be, and signs your browser in with a link that works once, for two minutes.
The browser is $BROWSER, or the desktop's. Without one, the link is printed.`,
		RunE: func(command *cobra.Command, args []string) error {
			if a.noDaemon {
				return fault.New(fault.Usage, "the console is served by the daemon; leave out --no-daemon")
			}
			ctx := command.Context()
			dir, err := home.Find(a.env)
			if err != nil {
				return err
			}
			status, err := a.startService(ctx, dir)
			if err != nil {
				return err
			}
			address := status.URL + "/"
			if len(args) > 0 && status.WebDir == "" {
				run, err := route.GetRun.Call(ctx, client.New(dir), args[0])
				if err != nil {
					return err
				}
				address += pageOf(run, args[0])
			}
			link, ownLink := address, address
			if status.WebDir == "" {
				secret, err := route.Token.Call(ctx, client.New(dir), nil)
				if err != nil {
					return err
				}
				link, ownLink = console.SignInLink(address, secret.Token), console.OwnSignInLink(address, secret.Token)
			}
			if !printOnly && a.browse(ownLink) {
				return a.say(opening{URL: address, Opened: true}, "Opened %s", address)
			}
			return a.say(opening{URL: link}, "%s", link)
		},
	}
	command.Flags().BoolVar(&printOnly, "print", false, "print the link instead of opening it")
	return command
}

// pageOf takes the answer to an id, which for a job's id has that job alone.
func pageOf(run verdict.Run, id string) string {
	if run.HasID(id) {
		return "runs/" + run.RunID
	}
	return "jobs/" + run.Jobs[0].ID
}

// browse reports whether a browser has taken the link.
func (a *app) browse(link string) bool {
	var desktop string
	if runtime.GOOS == "darwin" {
		desktop = "open"
	} else if cmp.Or(a.env["DISPLAY"], a.env["WAYLAND_DISPLAY"]) != "" {
		desktop = "xdg-open"
	}
	opener := exec.Command(cmp.Or(a.env["BROWSER"], desktop), link)
	opener.SysProcAttr = &syscall.SysProcAttr{Setsid: true} // a browser outlives the terminal
	if opener.Start() != nil {
		return false
	}
	ended := make(chan error, 1)
	go func() { ended <- opener.Wait() }()
	select {
	case err := <-ended:
		return err == nil
	case <-time.After(openerPatience):
		return true
	}
}
