package doctor

import (
	"context"
	"os"

	"golang.org/x/sys/unix"

	"actiond/internal/door/route"
	"actiond/internal/history"
	"actiond/internal/store"
	"actiond/internal/sys/config"
	"actiond/internal/sys/disk"
	"actiond/internal/sys/home"
)

// lowSpace is less than one cold build of a large project may need.
const lowSpace = 1 << 30

func (m Machine) directories(context.Context) (findings []Finding) {
	for _, dir := range []string{string(m.Home), m.Home.Job(""), m.Home.Repos()} {
		if at := disk.Nearest(dir); !disk.StampOf(at).IsDir() || unix.Access(at, unix.W_OK|unix.X_OK) != nil {
			return append(findings, problem(Fatal, "mend its owner and mode, or set "+home.Variable+" to another folder", "%s is not a folder that you can write to", at))
		}
		findings = append(findings, ok("%s can be written", dir))
	}
	if info, err := os.Stat(string(m.Home)); err == nil && info.Mode().Perm()&0o077 != 0 {
		findings = append(findings, problem(Warn, "run `chmod 700` on it", "other users can look into %s", m.Home))
	}
	return findings
}

func (m Machine) database(ctx context.Context) []Finding {
	address, name, remedy := m.Home.Database(), m.Home.Database(), "mend it, or move it away to start with no history"
	if url := m.Env[home.DatabaseVariable]; url != "" {
		address, name, remedy = url, "the database in "+home.DatabaseVariable, "start its server, or correct the URL"
	} else if !disk.StampOf(address).Exists() && m.daemonErr != nil {
		return []Finding{ok("%s will be made at the first check", name)}
	}
	var err error
	if m.daemonErr == nil {
		// Opening it here could upgrade it under an older daemon.
		name = "the daemon's database"
		_, err = route.ListActions.Call(ctx, m.client, history.Filter{Limit: 1})
	} else {
		err = tryWriting(ctx, address)
	}
	if err != nil {
		return []Finding{problem(Fatal, remedy, "%s cannot be used: %v", name, err)}
	}
	return []Finding{ok("%s works", name)}
}

func tryWriting(ctx context.Context, address string) error {
	db, err := store.Open(ctx, address)
	if err != nil {
		return err
	}
	defer db.Close()
	return db.Write(ctx, func(tx store.Tx) error { return tx.Touch(ctx, "") })
}

func (m Machine) settings(context.Context) []Finding {
	if m.configErr != nil {
		return []Finding{problem(Fatal, "correct the file; no check runs until then", "%v", m.configErr)}
	}
	if !disk.StampOf(m.configPath).Exists() {
		return []Finding{ok("there is no %s, so the defaults apply", m.configPath)}
	}
	if key, found := config.UnknownKey(m.configPath); found {
		return []Finding{problem(Warn, "correct its spelling or its place, or remove it", "%s: the key %s has no effect", m.configPath, key)}
	}
	return []Finding{ok("%s is valid", m.configPath)}
}

func (m Machine) space(context.Context) []Finding {
	var stat unix.Statfs_t
	if err := unix.Statfs(disk.Nearest(string(m.Home)), &stat); err != nil {
		return []Finding{problem(Warn, "check the disk that holds it", "cannot measure the free space for %s: %v", m.Home, err)}
	}
	free := stat.Bavail * uint64(stat.Bsize)
	if free < lowSpace {
		return []Finding{problem(Warn, "free some space; `actiond cleanup --days 0` deletes what actiond can spare", "only %d MB of disk are free", free>>20)}
	}
	return []Finding{ok("%d GB of disk are free", free>>30)}
}
