package cli

import (
	"context"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"actiond/internal/door/agentsetup"
	"actiond/internal/door/api"
	"actiond/internal/door/mcp"
	"actiond/internal/sys/build"
	"actiond/internal/sys/home"
)

func (a *app) mcpCommand() *cobra.Command {
	var selection mcp.Selection
	command := &cobra.Command{
		Use: "mcp", Short: "Serve a coding agent over the Model Context Protocol",
		Long: `Speaks MCP on standard input and output. ` + "`actiond setup --mcp CLIENT`" + ` registers it with an agent.
The service offers the same at /mcp, behind its token.

ACTIOND_MCP_ALLOW_LIFECYCLE=1 lets the agent start and stop the service.
ACTIOND_MCP_WAIT (as 25s) is how long a call without a timeout waits.`,
		RunE: a.inHome(func(ctx context.Context, dir home.Dir) error {
			via, err := a.client()
			if err != nil {
				return err
			}
			folder, _ := a.getwd() // without one, each call must name its own
			server := mcp.New(mcp.Options{
				Home: dir, Client: via, Env: a.env.List(), Dir: folder,
				StartService: func(ctx context.Context) (api.DaemonStatus, error) { return a.startService(ctx, dir) },
			})
			defer server.Close()
			ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
			defer stop()
			return server.Serve(ctx, selection, a.stdin, a.stdout)
		}),
	}
	command.Flags().StringSliceVar(&selection.Toolsets, "toolsets", nil, "list only these tools: "+strings.Join(mcp.Toolsets(), ", "))
	command.Flags().BoolVar(&selection.ReadOnly, "read-only", false, "list only the tools that run and change nothing")
	return command
}

// registerMCP is `setup --mcp`, which does nothing else.
func (a *app) registerMCP(dir home.Dir, agent string) error {
	env := dir.DaemonEnv(a.env)
	if a.env[home.Variable] == "" {
		delete(env, home.Variable)
	}
	done, err := agentsetup.Register(strings.ToLower(agent), build.Lasting(), env)
	if err != nil {
		return err
	}
	return a.report(done, func(out *screen) {
		if done.Changed {
			out.printf("Registered actiond in %s. Restart %s to load it.\n", done.Path, agent)
		} else {
			out.printf("actiond is already registered in %s.\n", done.Path)
		}
		if done.Note != "" {
			out.printf("%s\n", done.Note)
		}
	})
}
