//go:build !linux || !(amd64 || arm64)

package observe

import "errors"

type processes struct{}

// Install is not possible here.
func Install() (listener int, err error) { return -1, errors.ErrUnsupported }

// Serve is never called, since there is no listener.
func (o *Observer) Serve(int, func()) (stop func(), err error) { return nil, errors.ErrUnsupported }
