package app

import (
	"context"
	"path/filepath"
	"strings"

	"github.com/planledger/planledger/commands/internal/settings"
	"github.com/planledger/planledger/connectors"
	"github.com/planledger/planledger/ledger"
)

// download saves something below the working directory, and has the ledger record it. Unless the request is
// confirmed, it only says what it would do.
func (t Task) download(ctx context.Context, a *App) (any, error) {
	to := t.Arguments.(connectors.DownloadRequest).Destination()
	if err := spareHome(a.Settings, to); err != nil {
		return nil, err
	}
	// A ledger that is out of reach stops the download before anything is written.
	if to.Confirmed {
		if _, err := a.Connection.Caller(ctx); err != nil {
			return nil, err
		}
	}
	answer, err := t.read(ctx, a)
	if err != nil || !to.Confirmed {
		return answer, err
	}
	records := []*ledger.Download{answer.(connectors.Downloaded).Record()}
	if several, ok := answer.(connectors.DownloadedSeveral); ok {
		records = several.Records()
	}
	for _, saved := range records {
		if err := a.Connection.do(context.WithoutCancel(ctx), ledger.Command{Download: saved}); err != nil {
			const message = "%s was saved, but the ledger may not have recorded that: %s"
			return nil, ledger.Errorf(ledger.WritePartial, message, saved.Path, ledger.AsError(err).Message).
				WithHint("The files are whole. To have the download on record, repeat it with --overwrite.")
		}
	}
	return answer, nil
}

// spareHome keeps a download off the ledger and the config, which lie below the
// working directory of a server that was started in the user's own folder.
func spareHome(s *settings.Settings, destination connectors.Destination) error {
	home, err := s.Home()
	if err != nil {
		return nil // With no home, there is nothing to spare.
	}
	to := filepath.Clean(destination.Path)
	if !filepath.IsAbs(to) {
		to = filepath.Join(s.Dir(), to)
	}
	if to, home := folderKey(to), folderKey(home); strings.HasPrefix(to, home) || destination.Folder && strings.HasPrefix(home, to) {
		return ledger.Errorf(ledger.InputInvalid, "the download could land in planledger's own folder").WithHint("Choose another --output.")
	}
	return nil
}

// folderKey is equal for spellings of one path, which need not exist, and begins the key of all below it.
func folderKey(path string) string {
	const separator = string(filepath.Separator)
	resolved, err := filepath.EvalSymlinks(path)
	if parent := filepath.Dir(path); err != nil && parent != path {
		return folderKey(parent) + strings.ToLower(filepath.Base(path)) + separator
	}
	return strings.TrimSuffix(strings.ToLower(resolved), separator) + separator
}
