package main

import (
	"context"
	"errors"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/planledger/planledger/ledger/solo"
	"github.com/planledger/planledger/projections"
)

// stage is how far a host has come with an erasure, as its files show. The program has no hooks for this.
type stage string

const (
	asked     stage = "asked for"
	recorded  stage = "recorded, with the server shutting down"
	drafting  stage = "writing new blocks"
	committed stage = "moving the new blocks in"
	folding   stage = "making the projections anew"
)

func stages() []stage { return []stage{asked, recorded, drafting, committed, folding} }

// erasureSite is a deployment whose hosts can be killed as they erase.
type erasureSite interface {
	victim(context.Context, *rand.Rand) (victim, error)
	// replaceProgram upgrades every process of the ledger.
	replaceProgram(ctx context.Context, program string) error
}

// victim is a host's process and folder.
type victim struct {
	name, folder string
	process      *os.Process
	// kill ends it with SIGKILL, and returns once the ledger can serve again.
	kill func(context.Context) error
}

func (s *soloLedger) victim(ctx context.Context, _ *rand.Rand) (victim, error) {
	pid, err := s.hostPID(ctx)
	if err != nil {
		return victim{}, err
	}
	process, err := os.FindProcess(pid)
	return victim{"the host", s.home, process, func(context.Context) error { return process.Kill() }}, err
}

func (s *soloLedger) replaceProgram(ctx context.Context, program string) error {
	s.program = program
	return solo.Stop(ctx, s.home)
}

func (t *teamLedger) victim(ctx context.Context, random *rand.Rand) (victim, error) {
	err := t.AwaitHealthy(ctx)
	leader, leaderErr := t.Leader(ctx)
	if err = errors.Join(err, leaderErr); err != nil {
		return victim{}, err
	}
	name, node := pick(random, "the leader", "a follower", "all nodes"), leader
	if name == "a follower" {
		node = t.Others(leader)[0]
	}
	return victim{name, node.Folder, node.Process(), func(ctx context.Context) error {
		if name == "all nodes" {
			t.killAll()
			return t.revive(ctx, t.Nodes...)
		}
		node.Kill()
		return t.revive(ctx, node)
	}}, nil
}

func (t *teamLedger) replaceProgram(ctx context.Context, program string) error {
	t.program = program
	for _, n := range t.Nodes {
		n.Stop()
		if n.Program = program; t.revive(ctx, n) != nil {
			return errors.New("a node did not come back after its upgrade:\n" + t.Logs())
		}
	}
	return t.AwaitHealthy(ctx)
}

// erasureWatch follows one erasure in a ledger's folder.
type erasureWatch struct {
	// stream is the stream's folder, and log is the projections' write-ahead log, which goes when they are closed.
	stream, log string
	// erased is what the stream's folder said of erasures before this one.
	erased string
}

func watchErasure(folder string) erasureWatch {
	home := solo.Home(folder)
	streams, _ := filepath.Glob(filepath.Join(home.Store(), "jetstream/*/streams/PLANLEDGER")) // With none, no stage is ever reached.
	w := erasureWatch{stream: append(streams, "")[0], log: filepath.Join(home.Projections(), projections.FileName+"-wal")}
	w.erased = w.erasedNow()
	return w
}

func (w erasureWatch) erasedNow() string {
	text, _ := os.ReadFile(filepath.Join(w.stream, "erased")) // There is none before the first erasure.
	return string(text)
}

func (w erasureWatch) stage() stage {
	exists := func(path string) bool {
		_, err := os.Stat(path)
		return err == nil
	}
	switch {
	case exists(filepath.Join(w.stream, "erasure-draft")):
		return drafting
	case exists(filepath.Join(w.stream, "erasure")):
		return committed
	case w.erasedNow() != w.erased:
		return folding
	case !exists(w.log):
		return recorded
	}
	return asked
}

// suspendAt leaves the process suspended at a stage or after it, and says which. Some stages last under a
// millisecond, so from the shutdown on the process runs in short steps.
func (w erasureWatch) suspendAt(wanted stage, p *os.Process, ended <-chan struct{}, random *rand.Rand) stage {
	// halt waits for the signal to reach every thread.
	halt := func() {
		_ = suspend(p) // If it has died, the kill says so.
		time.Sleep(time.Millisecond)
	}
	if wanted == asked {
		time.Sleep(between(random, 0, 30*time.Millisecond))
	}
	for slices.Index(stages(), w.stage()) < slices.Index(stages(), wanted) {
		select {
		case <-ended:
			wanted = asked
		default:
		}
		if w.stage() != asked {
			_ = resume(p) // As above.
			halt()
		}
	}
	halt()
	return w.stage()
}
