package artifact_test

import (
	"archive/zip"
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/planledger/planledger/connectors/internal/artifact"
	"github.com/planledger/planledger/ledger"
)

type entry struct {
	name, content string
	mode          fs.FileMode
	// claims is a size to declare in place of the true one.
	claims uint64
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func zipOf(entries ...entry) []byte {
	var out bytes.Buffer
	archive := zip.NewWriter(&out)
	for _, e := range entries {
		header := &zip.FileHeader{Name: e.name, UncompressedSize64: e.claims, CompressedSize64: uint64(len(e.content))}
		header.SetMode(e.mode | 0o644)
		create := archive.CreateHeader
		if e.claims != 0 {
			create = archive.CreateRaw
		}
		must(must(create(header)).Write([]byte(e.content)))
	}
	must(0, archive.Close())
	return out.Bytes()
}

func save(t *testing.T, o artifact.Options, data []byte) error {
	o.Name = "drop"
	d, err := artifact.Open(o)
	if err != nil {
		return err
	}
	defer d.Close()
	_, err = d.Save(t.Context(), bytes.NewReader(data))
	return err
}

// tree gives each file's content, and "/" for each empty folder.
func tree(dir string) map[string]string {
	files := map[string]string{}
	must(0, fs.WalkDir(os.DirFS(dir), ".", func(path string, d fs.DirEntry, err error) error {
		if content, unreadable := os.ReadFile(filepath.Join(dir, path)); unreadable == nil {
			files[path] = string(content)
		} else if path != "." && d.IsDir() && len(must(os.ReadDir(filepath.Join(dir, path)))) == 0 {
			files[path] = "/"
		}
		return err
	}))
	return files
}

func TestUnsafeArchivesLeaveNothing(t *testing.T) {
	many := make([]entry, artifact.MaxFiles)
	for i := range many {
		many[i].name = fmt.Sprint(i)
	}
	for name, bad := range map[string][]entry{
		"parent":           {{name: "../x"}},
		"inner parent":     {{name: "drop/../x"}},
		"backslash parent": {{name: `drop\..\..\x`}},
		"absolute":         {{name: "/x"}},
		"drive":            {{name: `C:\x`}},
		"link":             {{name: "drop/link", content: "..", mode: fs.ModeSymlink}},
		"huge":             {{name: "drop/zeros", content: "0", claims: artifact.FreeBytes}},
		"larger than said": {{name: "drop/liar", content: "0123456789", claims: 1}},
		"twice":            {{name: "drop/fine"}},
		"too many":         many,
	} {
		outer := t.TempDir()
		root := filepath.Join(outer, "work")
		must(0, os.Mkdir(root, 0o700))
		err := save(t, artifact.Options{Root: root, Output: "out", Extract: true}, zipOf(append([]entry{{name: "drop/fine", content: "ok"}}, bad...)...))
		if left := tree(outer); ledger.CodeOf(err) != ledger.WriteRejected || !maps.Equal(left, map[string]string{"work": "/"}) {
			t.Errorf("%s: got %v, and %v", name, err, left)
		}
	}
}

func TestOnlyBelowTheRoot(t *testing.T) {
	root, outside := t.TempDir(), t.TempDir()
	outputs := []string{"..", "a/../../b", outside}
	if os.Symlink(outside, filepath.Join(root, "link")) == nil {
		outputs = append(outputs, "link", "link/deeper")
	}
	for _, output := range outputs {
		if err := save(t, artifact.Options{Root: root, Output: output}, zipOf()); ledger.CodeOf(err) != ledger.InputInvalid || len(tree(outside)) > 0 {
			t.Errorf("%s: got %v", output, err)
		}
	}
	if err := save(t, artifact.Options{Root: root, Output: filepath.Join(root, "in")}, zipOf()); err != nil {
		t.Errorf("an absolute path below the root: %v", err)
	}
	if _, err := artifact.Open(artifact.Options{Root: root, Name: "../drop"}); ledger.CodeOf(err) != ledger.InputInvalid {
		t.Errorf("a name that is a path: %v", err)
	}
}

func TestExtractingOverAFolder(t *testing.T) {
	o := artifact.Options{Root: t.TempDir(), Output: ".", Extract: true}
	must(0, save(t, o, zipOf(entry{name: "drop/b", content: "old"}, entry{name: `drop\mine`, content: "kept"}, entry{name: "drop/z/in", content: "kept"})))
	before, fresh := tree(o.Root), []entry{{name: "drop/a", content: "new"}, {name: "drop/b", content: "new"}}

	if err := save(t, o, zipOf(fresh...)); !strings.Contains(fmt.Sprint(err), "already exists") || !maps.Equal(tree(o.Root), before) {
		t.Errorf("unasked: got %v, and %v", err, tree(o.Root))
	}
	o.Overwrite = true
	if err := save(t, o, zipOf(append(fresh, entry{name: "drop/z"})...)); err == nil || !maps.Equal(tree(o.Root), before) {
		t.Errorf("a file over a folder: got %v, and %v", err, tree(o.Root))
	}
	want := map[string]string{"drop/a": "new", "drop/b": "new", "drop/mine": "kept", "drop/z/in": "kept"}
	if err := save(t, o, zipOf(fresh...)); err != nil || !maps.Equal(tree(o.Root), want) {
		t.Errorf("asked: got %v, and %v", err, tree(o.Root))
	}
}

func TestNoPrefixOfAZipIsSaved(t *testing.T) {
	data := zipOf(entry{name: "drop/inner.zip", content: string(zipOf(entry{name: "x", content: "y"}))}, entry{name: "drop/last", content: "z"})
	o := artifact.Options{Root: t.TempDir(), Output: "out"}
	for size := range len(data) {
		if err := save(t, o, data[:size]); !errors.Is(err, artifact.ErrIncomplete) || len(tree(o.Root)) > 0 {
			t.Fatalf("%d of %d bytes: got %v", size, len(data), err)
		}
	}
}
