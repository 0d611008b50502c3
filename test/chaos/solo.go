package main

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"github.com/planledger/planledger/internal/sleep"
	"github.com/planledger/planledger/ledger/client"
	"github.com/planledger/planledger/ledger/solo"
)

const (
	killHost kind = "kill-host"
	fullDisk kind = "full-disk"
)

// soloLedger is a home whose host the first client starts, and starts again.
type soloLedger struct {
	program, dir, home string
	disk               *disk
}

func (s *soloLedger) start(ctx context.Context, program, dir string, plans int) (err error) {
	s.program, s.dir, s.home = program, dir, filepath.Join(dir, "home")
	if s.disk, err = newDisk(s.home, plans); err != nil {
		return err
	}
	// The program starts its own host, since it may be older than this one.
	status := exec.CommandContext(ctx, program, "status")
	status.Env = append(s.environ(asPerson), "HOME="+dir)
	if out, err := status.CombinedOutput(); err != nil {
		return fmt.Errorf("status: %w: %s", err, out)
	}
	return nil
}

func (s *soloLedger) describe() string { return "a solo ledger; a full disk is " + s.disk.describe() }

func (s *soloLedger) connect(as role) *client.Client {
	return solo.Connect(solo.Options{Home: s.home, Label: string(as), Person: as == asPerson, HostCommand: []string{s.program, "host"}})
}

func (s *soloLedger) environ(role) []string { return []string{"PLANLEDGER_HOME=" + s.home} }

func (s *soloLedger) hostPID(ctx context.Context) (int, error) {
	c := s.connect(asPerson)
	defer c.Close()
	info, err := c.Info(ctx)
	return info.PID, err
}

func (s *soloLedger) faults() []ledgerFault {
	return []ledgerFault{
		{killHost, func(ctx context.Context, _ *rand.Rand) error {
			pid, err := s.hostPID(ctx)
			if err != nil {
				return err
			}
			return kill(pid)
		}},
		{fullDisk, s.fillDisk},
	}
}

// fillDisk now and then kills the host too, so that the next one starts on a full disk.
func (s *soloLedger) fillDisk(ctx context.Context, random *rand.Rand) error {
	pid, err := s.hostPID(ctx)
	if err != nil {
		return err
	}
	free, err := s.disk.fill(pid)
	if err != nil {
		return err
	}
	sleep.For(ctx, between(random, 200*time.Millisecond, 800*time.Millisecond))
	if random.IntN(4) == 0 {
		_ = kill(pid) // It may have left by itself.
		sleep.For(ctx, 300*time.Millisecond)
	}
	return free()
}

func (s *soloLedger) restart(ctx context.Context) error { return solo.Stop(ctx, s.home) }

func (s *soloLedger) stop() error {
	if s.disk == nil {
		return nil
	}
	err := solo.Stop(context.Background(), s.home)
	if log, readErr := os.ReadFile(solo.Home(s.home).LogFile()); readErr == nil {
		err = errors.Join(err, os.WriteFile(filepath.Join(s.dir, "host.log"), log, 0o600))
	}
	return errors.Join(err, s.disk.close())
}
