package daemon

import (
	"context"
	"fmt"
	"os"

	"actiond/internal/api"
	"actiond/internal/disk"
)

// BecomeService implements server.Daemon. A service stays as it is.
func (d *daemon) BecomeService(_ context.Context, service api.Service) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.service != nil {
		return nil
	}
	if len(service.Env) == 0 {
		service.Env = os.Environ()
	}
	if err := disk.Replace(d.Home.PIDFile(), fmt.Appendf(nil, "%d", os.Getpid()), 0o644); err != nil {
		return err
	}
	d.engine.SetEnv(service.Env)
	d.service = &service
	return nil
}

func (d *daemon) endService() {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.service != nil && d.successor == "" {
		os.Remove(d.Home.PIDFile())
	}
}
