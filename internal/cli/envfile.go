package cli

import (
	"io"
	"os"
	"path/filepath"

	"actiond/internal/core/fault"
	"actiond/internal/core/usertext"
	"actiond/internal/sys/home"
)

const maxEnvFile = 1 << 20

// loadEnvFile puts a file's variables in this process's environment, over those that it has.
func (a *app) loadEnvFile(name string) error {
	file, err := os.Open(name)
	var content []byte
	if err == nil {
		defer file.Close()
		content, err = io.ReadAll(io.LimitReader(file, maxEnvFile+1))
	}
	if err != nil {
		return fault.New(fault.Usage, "--env-file: %v", err)
	}
	if len(content) > maxEnvFile {
		return fault.New(fault.Usage, "--env-file: %s is over 1 MiB, so it is hardly a file of variables", name)
	}
	variables, err := usertext.ParseEnv(name, content, a.env)
	if err != nil {
		return err
	}
	if len(variables) == 0 {
		return fault.New(fault.Usage, "--env-file: %s sets no variable", name)
	}
	if variables[home.EnvFileVariable], err = filepath.Abs(name); err != nil {
		return err
	}
	for variable, value := range variables {
		if a.setenv(variable, value) != nil {
			return fault.New(fault.Usage, "%s: the value of %s holds a NUL byte", name, variable)
		}
		a.env[variable] = value
	}
	return nil
}
