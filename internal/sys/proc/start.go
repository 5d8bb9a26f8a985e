package proc

import (
	"net"
	"syscall"

	"actiond/internal/sys/observe"
)

// start starts a request's command. It inherits its priority and its observer from the thread that forks it.
func start(req *request, owner *net.UnixConn) (pid int, err error) {
	fork := func() {
		pid, err = syscall.ForkExec(req.Argv[0], req.Argv, &syscall.ProcAttr{
			Dir: req.Dir, Env: req.Env, Sys: &syscall.SysProcAttr{Setsid: true},
			Files: []uintptr{uintptr(req.files[0]), uintptr(req.files[1]), uintptr(req.files[2])},
		})
	}
	if !req.Observed && !req.Idle {
		fork()
		return pid, err
	}
	onSpareThread(func() {
		if req.Idle {
			lowerPriority()
		}
		if req.Observed {
			if listener, refused := observe.Install(); refused == nil {
				err = sendListener(owner, listener)
			}
		}
		if err == nil {
			fork()
		}
	})
	if err == nil && req.Idle {
		lowerSessionPriority(pid)
	}
	return pid, err
}
