package observe

import "golang.org/x/sys/unix"

const architecture = unix.AUDIT_ARCH_AARCH64

func olderHandlers() map[int32]handler { return nil }
