package app

import (
	"bytes"
	"context"
	"encoding/base64"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/planledger/planledger/commands/internal/settings"
	"github.com/planledger/planledger/ledger"
	"github.com/planledger/planledger/ledger/planner"
)

// FileReach says which files a caller's plans may send. Any caller may give the bytes themselves, as a data URL.
type FileReach int

// The reaches.
const (
	// AnyFile is for the command line, whose user could read the file anyway.
	AnyFile FileReach = iota
	// WorkspaceFiles are those below the working directory.
	WorkspaceFiles
	// NoFiles is for callers on other machines.
	NoFiles
)

const dataURLHelp = "give its bytes as data:;base64,BYTES, with a name"

func (pl *Planning) openFile(typed string) (planner.Source, error) {
	s := pl.conn.settings
	if rest, isData := strings.CutPrefix(typed, "data:"); isData {
		return openData(rest)
	}
	switch pl.Files {
	case AnyFile:
		return openRegular(typed, s.Absolute(typed), os.Stat, os.Open)
	case WorkspaceFiles:
		return openBelow(s, typed)
	}
	return planner.Source{}, badFile("this server cannot read your files: %s", dataURLHelp)
}

func openData(url string) (planner.Source, error) {
	_, encoded, found := strings.Cut(url, ";base64,")
	data, err := base64.StdEncoding.DecodeString(encoded)
	if !found || err != nil {
		return planner.Source{}, badFile("the data URL is not valid: %s", dataURLHelp)
	}
	return planner.Source{ReaderAt: bytes.NewReader(data), Closer: io.NopCloser(nil), Size: int64(len(data))}, nil
}

// openBelow follows no link out of the workspace.
func openBelow(s *settings.Settings, typed string) (planner.Source, error) {
	if IsStray(s, s.Dir()) {
		return planner.Source{}, badFile("no project's folder is open to take a file from: open one, or %s", dataURLHelp)
	}
	path, err := filepath.Rel(s.Dir(), s.Absolute(typed))
	if err != nil || !filepath.IsLocal(path) {
		return planner.Source{}, badFile("%.200q is not below the workspace, %s", typed, s.Dir())
	}
	if home, err := s.Home(); err == nil && strings.HasPrefix(folderKey(s.Absolute(typed)), folderKey(home)) {
		return planner.Source{}, badFile("%.200q is in planledger's own folder", typed)
	}
	root, err := os.OpenRoot(s.Dir())
	if err != nil {
		return planner.Source{}, badFile("%v", err)
	}
	defer root.Close()
	return openRegular(typed, path, root.Stat, root.Open)
}

// openRegular looks first, since opening a named pipe would wait for its writer.
func openRegular(typed, path string, stat func(string) (fs.FileInfo, error), open func(string) (*os.File, error)) (planner.Source, error) {
	var file *os.File
	info, err := stat(path)
	switch {
	case err != nil:
	case info.IsDir():
		return planner.Source{}, badFile("%.200q is a folder: pack it into one file", typed)
	case !info.Mode().IsRegular():
		return planner.Source{}, badFile("%.200q is a pipe or a device: save what it gives in a file", typed)
	default:
		file, err = open(path)
	}
	if err != nil {
		return planner.Source{}, badFile("%.200q cannot be read: %v", typed, errors.Unwrap(err))
	}
	return planner.Source{ReaderAt: file, Closer: file, Size: info.Size(), Name: filepath.Base(path)}, nil
}

func badFile(format string, args ...any) error {
	return ledger.Errorf(ledger.InputInvalid, "file: "+format, args...).WithHint("Nothing was planned. Correct the file, and plan again.")
}

// IsStray reports whether a folder is one that a client falls back on: the user's home, or the top of a disk.
func IsStray(s *settings.Settings, dir string) bool {
	here, err := os.Stat(dir)
	home, noHome := os.Stat(s.UserHome())
	return dir == "" || dir == filepath.Dir(dir) || err == nil && noHome == nil && os.SameFile(here, home)
}

// WriteFileOf writes the bytes that a plan sends, so that a person can look at them before they approve it.
func (qs *Queries) WriteFileOf(ctx context.Context, id ledger.ID, to io.Writer) error {
	l, err := qs.conn.Ledger()
	if err != nil {
		return err
	}
	brief, err := l.Brief(ctx, id)
	if err != nil {
		return err
	}
	if !brief.Record.Facts.File.Valid() {
		return ledger.Errorf(ledger.InputInvalid, "%s sends no file", id).WithHint("Of a change set, give the id of the step that sends it.")
	}
	if err = l.GetFile(ctx, brief.Record.Facts.File, to); ledger.CodeOf(err) == ledger.NotFound {
		return ledger.AsError(err).WithHint("If the plan was applied, download the file from its site.")
	}
	return err
}
