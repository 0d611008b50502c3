// Package lab is what the benchmarks share: running a built program on a
// throwaway home, reading its memory, and printing figures. Memory is measured
// on Linux only.
package lab

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/planledger/planledger/ledger"
	"github.com/planledger/planledger/ledger/client"
	"github.com/planledger/planledger/ledger/solo"
)

// Program is an executable, and the variables that it gets beside this process's.
type Program struct {
	Path string
	Env  []string
	// WorkDir is where it runs; by default, where this process does.
	WorkDir string

	withheld []func(name string) bool
}

// Without is the program with fewer of this process's variables.
func (p Program) Without(withheld func(name string) bool) Program {
	p.withheld = append(slices.Clip(p.withheld), withheld)
	return p
}

// With is the program with more variables.
func (p Program) With(env ...string) Program {
	p.Env = append(slices.Clip(p.Env), env...)
	return p
}

// Command prepares a process. When ctx ends it is asked to leave.
func (p Program) Command(ctx context.Context, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, p.Path, args...)
	inherited := slices.DeleteFunc(os.Environ(), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return slices.ContainsFunc(p.withheld, func(withheld func(string) bool) bool { return withheld(name) })
	})
	cmd.Env, cmd.Dir = append(inherited, p.Env...), p.WorkDir
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	cmd.WaitDelay = 20 * time.Second
	return cmd
}

// Ran is one whole process.
type Ran struct {
	Took time.Duration
	// CPU is the time that the process itself used.
	CPU time.Duration
	// Out is the start of what it printed, and Bytes the length of it all.
	Out   []byte
	Bytes int
	// Memory is its peak, if it lived long enough to be looked at.
	Memory Megabytes
}

const keptOutput = 32 << 20

func (r *Ran) Write(p []byte) (int, error) {
	if r.Bytes += len(p); r.Bytes <= keptOutput {
		r.Out = append(r.Out, p...)
	}
	return len(p), nil
}

// Run runs a process to its end, which must be a success.
func (p Program) Run(ctx context.Context, args ...string) (Ran, error) {
	var r Ran
	var stderr bytes.Buffer
	cmd := p.Command(ctx, args...)
	cmd.Stdout, cmd.Stderr = &r, &stderr
	err := r.measure(cmd)
	return r, r.explain(err, args, stderr.Bytes())
}

func (r *Ran) measure(cmd *exec.Cmd) error {
	began := time.Now()
	err := Watch(cmd, 50*time.Millisecond, func(pid int) { r.Memory = max(r.Memory, PeakMemory(pid)) })
	if r.Took = time.Since(began); cmd.ProcessState != nil {
		r.CPU = cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()
	}
	return err
}

// explain adds to a failure what the process printed.
func (r *Ran) explain(err error, args []string, stderr []byte) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%v: %w: %.2000s %.2000s", args, err, r.Out, stderr)
}

// Watch runs a process to its end, and looks at it every so often.
func Watch(cmd *exec.Cmd, every time.Duration, look func(pid int)) error {
	if err := cmd.Start(); err != nil {
		return err
	}
	ended := make(chan error)
	go func() { ended <- cmd.Wait() }()
	for {
		select {
		case <-time.After(every):
			look(cmd.Process.Pid)
		case err := <-ended:
			return err
		}
	}
}

// RunJSON runs a process, and decodes what it prints.
func RunJSON[T any](ctx context.Context, p Program, args ...string) (v T, r Ran, err error) {
	if r, err = p.Run(ctx, args...); err == nil {
		err = ledger.Unmarshal(r.Out, &v)
	}
	return v, r, err
}

// Service is a process that runs until it is stopped.
type Service struct{ cmd *exec.Cmd }

// Start starts a service. Its log goes to log.
func (p Program) Start(ctx context.Context, log io.Writer, args ...string) (Service, error) {
	cmd := p.Command(ctx, args...)
	cmd.Stderr = log
	return Service{cmd}, cmd.Start()
}

// PID is the service's process id.
func (s Service) PID() int { return s.cmd.Process.Pid }

// Stop asks the service to leave, and waits until it has.
func (s Service) Stop() error { return errors.Join(s.cmd.Cancel(), s.cmd.Wait()) }

// Kill ends the service at once.
func (s Service) Kill() {
	_ = s.cmd.Process.Kill()
	_ = s.cmd.Wait() // It reports the signal.
}

// Home is a planledger program with a throwaway ledger, and none of the user's
// own settings.
type Home struct {
	Program
	Dir string
}

// NewHome makes a home for a program.
func NewHome(path string) (Home, error) {
	// The host is started from another folder.
	path, err := filepath.Abs(path)
	if err != nil {
		return Home{}, err
	}
	dir, err := os.MkdirTemp("", "planledger-bench-")
	// No setting, token or mark of an agent gets through. GOGC and the like do.
	p := Program{Path: path}.Without(func(name string) bool {
		return !strings.HasPrefix(name, "GO") && !slices.Contains([]string{"PATH", "HOME", "USER", "TMPDIR"}, name)
	})
	return Home{Program: p.With("PLANLEDGER_HOME="+dir, "PLANLEDGER_KEYCHAIN=off", "PLANLEDGER_TEAM=off"), Dir: dir}, err
}

// Close stops the host, and deletes the home.
func (h Home) Close() error {
	return errors.Join(solo.Stop(context.Background(), h.Dir), os.RemoveAll(h.Dir))
}

// Client connects as a person, starting the host if there is none.
func (h Home) Client() *client.Client {
	return solo.Connect(solo.Options{Home: h.Dir, Person: true, HostCommand: []string{h.Path, "host"}})
}

// SetPolicy sets the ledger's policy.
func (h Home) SetPolicy(ctx context.Context, policy ledger.Policy) error {
	c := h.Client()
	defer c.Close()
	_, err := c.Do(ctx, ledger.Command{SetPolicy: &policy})
	return err
}

// HostPID is the host's process id, or 0.
func (h Home) HostPID(ctx context.Context) int {
	c := h.Client()
	defer c.Close()
	info, _ := c.Info(ctx) // With no host there is no figure.
	return info.PID
}
