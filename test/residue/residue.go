// Package residue looks for a text in a ledger's files, knowing nothing of how they are laid out.
package residue

import (
	"bytes"
	"crypto/rand"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/klauspost/compress/s2"
)

// NewText makes a text to erase. It is random, so that no compression within a file can shorten it, and in
// lower-case words, so that it is not taken for a secret.
func NewText() string {
	letters := strings.ToLower(rand.Text())
	return letters[:6] + " " + letters[6:12] + " " + letters[12:18]
}

// s2Stream starts the compressed form of a full block, and of a large entry in a Raft log.
var s2Stream = []byte("\xff\x06\x00\x00S2sTwO")

// Find names the files below a folder that hold the text, as it is or compressed. Files may come and go meanwhile.
func Find(dir, text string) (files []string, err error) {
	err = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		var data []byte
		if err == nil && entry.Type().IsRegular() {
			data, err = os.ReadFile(path)
		}
		if holds(data, []byte(text)) {
			files = append(files, filepath.ToSlash(path))
		}
		if errors.Is(err, fs.ErrNotExist) {
			return nil
		}
		return err
	})
	return files, err
}

func holds(data, text []byte) bool {
	for rest := data; ; {
		at := bytes.Index(rest, s2Stream)
		if at < 0 {
			return bytes.Contains(data, text)
		}
		plain, _ := io.ReadAll(s2.NewReader(bytes.NewReader(rest[at:]))) // It ends at whatever follows the stream.
		if bytes.Contains(plain, text) {
			return true
		}
		rest = rest[at+len(s2Stream):]
	}
}
