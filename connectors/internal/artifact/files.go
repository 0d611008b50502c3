package artifact

import (
	"crypto/sha256"
	"encoding/hex"
	"io"
	"path/filepath"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/planledger/planledger/internal/terminal"
	"github.com/planledger/planledger/ledger"
)

// longestName leaves room for a prefix within the 255 bytes that file systems allow.
const longestName = 200

// SafeName turns a name that someone else chose into that of a plain, visible file, on any system.
func SafeName(name string) string {
	name = strings.Map(func(r rune) rune {
		if terminal.Unsafe(r) || unicode.IsControl(r) || strings.ContainsRune(`/\:*?"<>|`, r) {
			return '_'
		}
		return r
	}, name)
	// The end stays, since it tells the file's type.
	for len(name) > longestName {
		_, size := utf8.DecodeRuneInString(name)
		name = name[size:]
	}
	if name = strings.TrimRight(name, ". "); !filepath.IsLocal(name) || name[0] == '.' || name[0] == '-' {
		return "_" + name
	}
	return name
}

// SaveFiles saves a file at each of several destinations in one folder: all of them, or none. open gives the bytes of
// the one with that index, and its reader must fail if they break off.
func SaveFiles(destinations []*Destination, open func(i int) (io.ReadCloser, error)) ([]Saved, error) {
	for _, d := range destinations {
		if err := d.Blocked(); err != nil {
			return nil, err
		}
	}
	move, err := destinations[0].newMover()
	if err != nil {
		return nil, err
	}
	defer move.clearAttic()
	saved, moves := make([]Saved, len(destinations)), make([]placing, len(destinations))
	for i, d := range destinations {
		moves[i] = placing{filepath.Join(move.attic, "new-"+strconv.Itoa(i)), d.Path}
		body, err := open(i)
		if err != nil {
			return nil, err
		}
		saved[i], err = d.build(moves[i].from, body)
		if _ = body.Close(); err != nil {
			return nil, diskError(err)
		}
	}
	return saved, diskError(move.all(moves...))
}

func (d *Destination) build(path string, body io.Reader) (Saved, error) {
	file, err := d.root.Create(path)
	if err != nil {
		return Saved{}, err
	}
	defer file.Close()
	hash := sha256.New()
	size, err := io.Copy(io.MultiWriter(file, hash), body)
	if err != nil {
		return Saved{}, err
	}
	return Saved{Bytes: size, SHA256: ledger.Hash(hex.EncodeToString(hash.Sum(nil))), Files: 1}, file.Sync()
}
