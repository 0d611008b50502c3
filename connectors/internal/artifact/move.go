package artifact

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/planledger/planledger/ledger"
)

// mover puts finished files in place, and takes every step back if one fails.
type mover struct {
	root      *os.Root
	overwrite bool
	// attic holds the files that were replaced, until all is done.
	attic string
	undo  []func() error
	// stranded is set when a replaced file could not be put back.
	stranded bool
}

// placing is a finished file or folder, and where it goes.
type placing struct{ from, to string }

// all takes placings that go to one folder.
func (m *mover) all(placings ...placing) error {
	to := placings[0].to
	err := m.makeFolder(filepath.Dir(to))
	for i := 0; err == nil && i < len(placings); i++ {
		to = placings[i].to
		err = m.merge(placings[i].from, to)
	}
	if err == nil {
		return nil
	}
	for _, undo := range slices.Backward(m.undo) {
		m.stranded = undo() != nil || m.stranded
	}
	if m.stranded {
		return ledger.Errorf(ledger.WritePartial, "%s is only partly replaced: %v", to, err).
			WithHint("The files that were there are kept in %s.", m.attic)
	}
	return err
}

func (m *mover) clearAttic() {
	if !m.stranded {
		_ = m.root.RemoveAll(m.attic)
	}
}

func (m *mover) makeFolder(dir string) error {
	if _, err := m.root.Stat(dir); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err := m.makeFolder(filepath.Dir(dir)); err != nil {
		return err
	}
	if err := m.root.Mkdir(dir, 0o777); err != nil {
		return err
	}
	m.undo = append(m.undo, func() error { return m.root.Remove(dir) })
	return nil
}

// merge keeps whatever a folder holds that the artifact does not, and follows no link.
func (m *mover) merge(from, to string) error {
	old, err := m.root.Lstat(to)
	if errors.Is(err, fs.ErrNotExist) {
		return m.rename(from, to)
	}
	if err != nil {
		return err
	}
	fresh, err := m.root.Lstat(from)
	switch {
	case err != nil:
		return err
	case old.IsDir() && fresh.IsDir():
		return m.mergeFolders(from, to)
	case old.IsDir():
		return badOutput("%s is a folder, and a file would take its place", to)
	case !m.overwrite:
		return exists(to)
	}
	if err := m.rename(to, filepath.Join(m.attic, strconv.Itoa(len(m.undo))+"-"+filepath.Base(to))); err != nil {
		return err
	}
	return m.rename(from, to)
}

func (m *mover) mergeFolders(from, to string) error {
	entries, err := fs.ReadDir(m.root.FS(), filepath.ToSlash(from))
	if err != nil {
		return err
	}
	for _, entry := range entries {
		if err := m.merge(filepath.Join(from, entry.Name()), filepath.Join(to, entry.Name())); err != nil {
			return err
		}
	}
	return nil
}

func (m *mover) rename(from, to string) error {
	if err := m.root.Rename(from, to); err != nil {
		return err
	}
	m.undo = append(m.undo, func() error { return m.root.Rename(to, from) })
	return nil
}
