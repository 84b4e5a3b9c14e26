//go:build unix

package trials

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"syscall"

	"golang.org/x/sys/unix"
)

// ownGroup starts a process as the leader of a session, and so of a process group.
func ownGroup() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setsid: true} }

// guardScript reads a process group, and ends it when its input does.
const guardScript = `read -r group || exit; read -r _; kill -TERM "-$group" && sleep "$0" && kill -KILL "-$group"`

// startGuarded starts a trial whose whole group is ended if this process is killed
// before it calls release. Only another process can see to that.
func startGuarded(trial *exec.Cmd) (release func(), err error) {
	guard := exec.Command("/bin/sh", "-c", guardScript, fmt.Sprint(grace.Seconds()))
	guard.SysProcAttr = ownGroup()
	lifeline, err := guard.StdinPipe()
	if err != nil || guard.Start() != nil { // a system with no shell still runs its trials
		return func() {}, trial.Start()
	}
	if err = trial.Start(); err == nil {
		_, _ = fmt.Fprintln(lifeline, trial.Process.Pid) // likewise if the guard has died
	}
	return func() { _, _ = guard.Process.Kill(), guard.Wait() }, err
}

// stopGroup asks a trial's process group to end, and killGroup ends it.
func stopGroup(p *os.Process) error {
	err := unix.Kill(-p.Pid, unix.SIGTERM)
	if errors.Is(err, unix.ESRCH) {
		return os.ErrProcessDone
	}
	return err
}

func killGroup(p *os.Process) { _ = unix.Kill(-p.Pid, unix.SIGKILL) } // it may be gone already

// wasInterrupted reports whether one of StopSignals ended a process, or a shell
// or srun says that one ended its command.
func wasInterrupted(state *os.ProcessState) bool {
	signal := syscall.Signal(state.ExitCode() - 128)
	if status, ok := state.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		signal = status.Signal()
	}
	return slices.Contains(StopSignals, os.Signal(signal))
}

// lockFile holds the file until it is closed, or the process dies.
func lockFile(file *os.File) error {
	err := unix.Flock(int(file.Fd()), unix.LOCK_EX|unix.LOCK_NB)
	if errors.Is(err, unix.EWOULDBLOCK) {
		return errLogInUse
	}
	return err
}
