//go:build unix

package postgres

import (
	"errors"
	"fmt"
	"os"
	osuser "os/user"
	"strconv"
	"syscall"

	"golang.org/x/sys/unix"
)

// tempParent is not $TMPDIR, which may be too long for a socket's address, or
// closed to the account that runs the server.
const tempParent = "/tmp"

// sharedMemory is not PostgreSQL's default, which leaves files in /dev/shm after a kill.
const sharedMemory = "mmap"

// handOver returns the attributes under which PostgreSQL can work in dir. It
// refuses to run as root, so root gives it the folder and an account without rights.
func handOver(dir string) (syscall.SysProcAttr, error) {
	if os.Geteuid() != 0 {
		return syscall.SysProcAttr{}, nil
	}
	nobody, err := osuser.Lookup("nobody")
	if err != nil {
		return syscall.SysProcAttr{}, fmt.Errorf("it cannot run as root: %w", err)
	}
	uid, badUID := strconv.Atoi(nobody.Uid)
	gid, badGID := strconv.Atoi(nobody.Gid)
	if err := errors.Join(badUID, badGID); err != nil {
		return syscall.SysProcAttr{}, err
	}
	return syscall.SysProcAttr{Credential: &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}}, os.Chown(dir, uid, gid)
}

// freeOnExit has the system free the server's System V memory segment when its
// last process ends. A server that is killed would leave it until the next boot.
func freeOnExit(keyAndID string) {
	var key uint64
	var id int
	if _, err := fmt.Sscan(keyAndID, &key, &id); err == nil {
		_, _ = unix.SysvShmCtl(id, unix.IPC_RMID, nil) // an orderly stop frees it in any case
	}
}
