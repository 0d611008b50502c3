package applier

import (
	"context"
	"errors"
	"os"

	"github.com/planledger/planledger/ledger"
)

// fetchFile gives the attempt a checked copy of the plan's file, if it has one. It comes before the check, which would
// grow too old meanwhile. The caller calls release, also after an error.
func (w *write) fetchFile(ctx context.Context) (release func(), err error) {
	file := w.brief.Plan.Facts.File
	// A name that is not valid is no derivation's, so the plan is refused as forged.
	if !file.Valid() {
		return func() {}, nil
	}
	spool, err := os.CreateTemp("", "planledger-file-")
	if err != nil {
		return func() {}, noRoomForFile(err)
	}
	// Where an open file can be removed, not even a killed process leaves it behind.
	removed := os.Remove(spool.Name()) == nil
	w.attempt.Content = spool
	if err = w.Ledger.GetFile(ctx, file, spool); errors.As(err, new(*os.PathError)) {
		err = noRoomForFile(err)
	}
	return func() {
		if _ = spool.Close(); !removed {
			_ = os.Remove(spool.Name())
		}
	}, err
}

func noRoomForFile(cause error) error {
	return ledger.Errorf(ledger.Internal, "the plan's file could not be copied to the temporary folder, so nothing was sent: %v", cause).
		WithHint("Make room there, or point TMPDIR at another folder. Then apply the plan again.")
}
