// Package artifact saves a zip, its files, or plain files below one folder: whole or
// not at all, and over nothing unless asked. It knows no remote.
package artifact

import (
	"archive/zip"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/planledger/planledger/ledger"
)

// Options say where an artifact goes.
type Options struct {
	// Root is the folder that nothing may leave, and Output a folder below it.
	Root, Output string
	// Name is the artifact's. It becomes Output/Name.zip, or with Extract the folder Output/Name.
	Name      string
	Extract   bool
	Overwrite bool
	// Plain is for [SaveFiles]: the path is Output/Name.
	Plain bool
}

// Destination is a place that has been checked, and not yet written.
type Destination struct {
	// Path is relative to the root, and Exists says that something is there.
	Path   string
	Exists bool

	root    *os.Root
	options Options
}

// Saved describes what was written.
type Saved struct {
	// Bytes and SHA256 are the zip's, whether or not it was kept.
	Bytes  int64       `json:"bytes"`
	SHA256 ledger.Hash `json:"sha256"`
	Files  int         `json:"files"`
}

// ErrIncomplete is a body that broke off, or is no zip. Another try may do better.
var ErrIncomplete = errors.New("the download is not a whole zip")

// Open checks a destination, and writes nothing. The caller closes it.
func Open(o Options) (*Destination, error) {
	output := filepath.Clean(o.Output)
	if relative, err := filepath.Rel(o.Root, output); err == nil && filepath.IsAbs(output) {
		output = relative
	}
	if !filepath.IsLocal(output) {
		return nil, badOutput("%q is not below the working directory", o.Output)
	}
	if !filepath.IsLocal(o.Name) || o.Name == "." || strings.ContainsAny(o.Name, `/\`) {
		return nil, ledger.Errorf(ledger.InputInvalid, "the artifact's name %q cannot be a file's name", o.Name).
			WithHint("Download it from the run's page.")
	}
	root, err := os.OpenRoot(o.Root)
	if err != nil {
		return nil, badOutput("%v", err)
	}
	d := &Destination{Path: filepath.Join(output, o.Name), root: root, options: o}
	if !o.Extract && !o.Plain {
		d.Path += ".zip"
	}
	_, err = root.Lstat(d.Path)
	if d.Exists = err == nil; !d.Exists && !errors.Is(err, fs.ErrNotExist) {
		d.Close()
		return nil, badOutput("%q is not a folder below the working directory: %v", o.Output, errors.Unwrap(err))
	}
	return d, nil
}

func badOutput(format string, args ...any) error {
	return ledger.Errorf(ledger.InputInvalid, format, args...).
		WithHint("Give --output a folder that you can write, below the working directory.")
}

func exists(path string) error {
	return ledger.Errorf(ledger.InputInvalid, "%s already exists", path).
		WithHint("Add --overwrite to replace it, or choose another --output.")
}

// Close lets go of the root.
func (d *Destination) Close() { _ = d.root.Close() }

// Blocked is the refusal that Save is already known to end in, or nil.
func (d *Destination) Blocked() error {
	if d.Exists && !d.options.Extract && !d.options.Overwrite {
		return exists(d.Path)
	}
	return nil
}

// Save reads body to its end. All is built in a scratch folder and moved into
// place last, so after an error the destination is as it was.
func (d *Destination) Save(ctx context.Context, body io.Reader) (Saved, error) {
	move, err := d.newMover()
	if err != nil {
		return Saved{}, err
	}
	defer move.clearAttic()

	built := filepath.Join(move.attic, "zip")
	file, err := d.root.Create(built)
	if err != nil {
		return Saved{}, diskError(err)
	}
	saved, archive, err := receive(file, body)
	if err == nil && d.options.Extract {
		built = filepath.Join(move.attic, "files")
		err = d.extract(ctx, archive, saved.Bytes, built)
	}
	if closeErr := file.Close(); err == nil {
		err = closeErr
	}
	if err == nil {
		err = move.all(placing{built, d.Path})
	}
	return saved, diskError(err)
}

// newMover makes the scratch folder, which is also the mover's attic.
func (d *Destination) newMover() (*mover, error) {
	scratch := filepath.Join(d.nearestFolder(), ".planledger-"+rand.Text())
	if err := d.root.Mkdir(scratch, 0o700); err != nil {
		return nil, badOutput("%v", err)
	}
	return &mover{root: d.root, overwrite: d.options.Overwrite, attic: scratch}, nil
}

// nearestFolder is on the destination's file system, and need not be made.
func (d *Destination) nearestFolder() string {
	for dir := filepath.Dir(d.Path); ; dir = filepath.Dir(dir) {
		if _, err := d.root.Stat(dir); err == nil || dir == "." {
			return dir
		}
	}
}

// receive copies body to file. A zip's directory is at its end, so opening it
// also shows a body that was cut with no length to tell by.
func receive(file *os.File, body io.Reader) (Saved, *zip.Reader, error) {
	hash := sha256.New()
	size, err := io.CopyBuffer(io.MultiWriter(file, hash), body, make([]byte, 256<<10))
	if _, onDisk := errors.AsType[*fs.PathError](err); onDisk {
		return Saved{}, nil, err
	}
	if err != nil {
		return Saved{}, nil, ErrIncomplete
	}
	archive, err := zip.NewReader(file, size)
	if err != nil || !coversFile(archive, file) {
		return Saved{}, nil, ErrIncomplete
	}
	saved := Saved{Bytes: size, SHA256: ledger.Hash(hex.EncodeToString(hash.Sum(nil)))}
	for _, entry := range archive.File {
		if !isFolder(entry) {
			saved.Files++
		}
	}
	return saved, archive, file.Sync()
}

// coversFile reports whether the archive's entries begin where the file does.
// If a body is cut soon after a zip that it holds uncompressed, archive/zip opens
// that inner one.
func coversFile(archive *zip.Reader, file io.ReaderAt) bool {
	var header [30]byte
	if _, err := file.ReadAt(header[:], 0); err != nil {
		return len(archive.File) == 0
	}
	nameSize, extraSize := binary.LittleEndian.Uint16(header[26:]), binary.LittleEndian.Uint16(header[28:])
	return slices.ContainsFunc(archive.File, func(entry *zip.File) bool {
		offset, err := entry.DataOffset()
		return err == nil && offset == int64(len(header))+int64(nameSize)+int64(extraSize)
	})
}

func diskError(err error) error {
	if _, known := errors.AsType[*ledger.Error](err); err == nil || known || errors.Is(err, ErrIncomplete) {
		return err
	}
	return ledger.Errorf(ledger.WriteRejected, "the download could not be saved: %v", err).
		WithHint("Check the disk's free space and the folder's permissions.")
}
