package audit

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/planledger/planledger/ledger"
	"github.com/planledger/planledger/ledger/internal/stream"
	"github.com/planledger/planledger/ledger/solo"
)

// stage is a ledger that is built inside a home, to take the place of the home's
// own. One rename decides: that of its head file. A crash before it leaves the
// home as it was. After it, the home's store does not match its head, so no host
// starts, and a salvage finishes the move.
type stage struct{ solo.Home }

func stageOf(home solo.Home) stage { return stage{solo.Home(filepath.Join(string(home), "restoring"))} }

// outcomeFile holds the [Restored] of a stage that is whole.
func (s stage) outcomeFile() string { return filepath.Join(string(s.Home), "outcome.json") }

func exists(path string) bool {
	_, err := os.Stat(path)
	return !errors.Is(err, fs.ErrNotExist)
}

// moving reports whether the home has the stage's head, and not yet its store.
func (s stage) moving() bool {
	return exists(s.outcomeFile()) && !exists(s.HeadFile()) && exists(s.Store())
}

// discard removes the outcome first, so that a half-removed stage is never moving.
func (s stage) discard() error {
	if err := os.RemoveAll(s.outcomeFile()); err != nil {
		return err
	}
	return os.RemoveAll(string(s.Home))
}

func (s stage) commit(home solo.Home, done Restored) error {
	if head, err := os.ReadFile(home.HeadFile()); err == nil && done.Damaged != "" {
		if err := stream.WriteSynced(solo.Home(done.Damaged).HeadFile(), head); err != nil {
			return err
		}
	}
	if err := stream.WriteSynced(s.outcomeFile(), ledger.MustJSON(done)); err != nil {
		return err
	}
	return os.Rename(s.HeadFile(), home.HeadFile())
}

// moveIn moves what is left of a committed stage into the home, the store last,
// and the home's own parts aside. It may be repeated after a crash at any point.
func (s stage) moveIn(home solo.Home) (done Restored, err error) {
	outcome, err := os.ReadFile(s.outcomeFile())
	if err == nil {
		err = ledger.Unmarshal(outcome, &done)
	}
	if err != nil {
		return done, err
	}
	for _, part := range []func(solo.Home) string{solo.Home.KeyFile, solo.Home.Projections, solo.Home.Store} {
		if !exists(part(s.Home)) {
			continue
		}
		// Once a part is aside, what stands in its place was made by a host that then did not start.
		if aside := part(solo.Home(done.Damaged)); done.Damaged != "" && exists(part(home)) && !exists(aside) {
			err = os.Rename(part(home), aside)
		} else {
			err = os.RemoveAll(part(home))
		}
		if err == nil {
			err = os.Rename(part(s.Home), part(home))
		}
		if err != nil {
			return done, err
		}
	}
	return done, s.discard()
}
