package artifact

import (
	"archive/zip"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/planledger/planledger/ledger"
)

// The limits of an extraction. An archive may always grow to FreeBytes, and
// beyond that to MaxGrowth times its own size.
const (
	MaxFiles  = 100_000
	MaxBytes  = 20 << 30
	MaxGrowth = 200
	FreeBytes = 100 << 20
)

func (d *Destination) extract(ctx context.Context, archive *zip.Reader, size int64, folder string) error {
	if err := inspect(archive, size); err != nil {
		return err
	}
	if err := d.root.Mkdir(folder, 0o777); err != nil {
		return err
	}
	root, err := d.root.OpenRoot(folder)
	if err != nil {
		return err
	}
	defer func() { _ = root.Close() }()

	// The server wraps the files in a folder of the artifact's name, which the destination already has.
	wrapper := d.options.Name + "/"
	if slices.ContainsFunc(archive.File, func(f *zip.File) bool { return !strings.HasPrefix(slashed(f), wrapper) }) {
		wrapper = ""
	}
	for _, entry := range archive.File {
		if err := ctx.Err(); err != nil {
			return err
		}
		err := unpack(ctx, root, entry, filepath.Clean(strings.TrimPrefix(slashed(entry), wrapper)))
		if errors.Is(err, fs.ErrExist) {
			return unsafeArchive("it holds %q twice", entry.Name)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// slashed is an entry's name with the backslashes that Windows agents write made into slashes.
func slashed(entry *zip.File) string { return strings.ReplaceAll(entry.Name, `\`, "/") }

func isFolder(entry *zip.File) bool {
	return entry.Mode().IsDir() || strings.HasSuffix(slashed(entry), "/")
}

// inspect judges the whole archive before a byte is unpacked. The sizes that it
// declares can be trusted, since archive/zip stops an entry that outgrows its own.
func inspect(archive *zip.Reader, size int64) error {
	if len(archive.File) > MaxFiles {
		return unsafeArchive("it has %d entries, and the limit is %d", len(archive.File), MaxFiles)
	}
	limit := uint64(min(max(size*MaxGrowth, FreeBytes), MaxBytes))
	room := limit
	for _, entry := range archive.File {
		name := slashed(entry)
		hasDrive := len(name) > 1 && name[1] == ':'
		switch {
		case !filepath.IsLocal(name), hasDrive, slices.Contains(strings.Split(name, "/"), ".."):
			return unsafeArchive("the name %q leads out of the folder", entry.Name)
		case entry.Mode().Type()&^fs.ModeDir != 0:
			return unsafeArchive("%q is a link or a device", entry.Name)
		case entry.UncompressedSize64 > room:
			return unsafeArchive("it expands to over %d MiB, the limit for an archive of its size", limit>>20)
		}
		room -= entry.UncompressedSize64
	}
	return nil
}

func unsafeArchive(format string, args ...any) error {
	return ledger.Errorf(ledger.WriteRejected, "the archive was not extracted: %s", fmt.Sprintf(format, args...)).
		WithHint("Nothing was written. Leave out --extract to save the zip as it is.")
}

// interruptible lets a person stop in the middle of a large file.
type interruptible struct {
	io.Reader
	stopped func() error
}

func (r interruptible) Read(p []byte) (int, error) {
	if err := r.stopped(); err != nil {
		return 0, err
	}
	return r.Reader.Read(p)
}

func unpack(ctx context.Context, root *os.Root, entry *zip.File, name string) error {
	if isFolder(entry) {
		return root.MkdirAll(name, 0o777)
	}
	if err := root.MkdirAll(filepath.Dir(name), 0o777); err != nil {
		return err
	}
	in, err := entry.Open()
	if err != nil {
		return unsafeArchive("%q cannot be read: %v", entry.Name, err)
	}
	defer func() { _ = in.Close() }()
	out, err := root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666|entry.Mode()&0o111)
	if err != nil {
		return err
	}
	_, err = io.Copy(out, interruptible{in, ctx.Err})
	if _, onDisk := errors.AsType[*fs.PathError](err); err != nil && !onDisk && ctx.Err() == nil {
		err = unsafeArchive("%q is damaged: %v", entry.Name, err)
	}
	return errors.Join(err, out.Close())
}
