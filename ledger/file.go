package ledger

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"
)

// File names the bytes that a plan sends, as "sha256:HASH/SIZE". The bytes themselves are in the host's file store,
// and in no event.
type File string

// FileOf names the bytes that have this hash and size.
func FileOf(hash Hash, size int64) File {
	return File("sha256:" + string(hash) + "/" + strconv.FormatInt(size, 10))
}

var fileName = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^sha256:[0-9a-f]{64}/[1-9][0-9]{0,11}$`) })

// Valid reports whether f is in the form that [FileOf] gives. No file is empty.
func (f File) Valid() bool { return fileName().MatchString(string(f)) }

// Hash is the SHA-256 of a valid file's bytes.
func (f File) Hash() Hash {
	hash, _, _ := strings.Cut(strings.TrimPrefix(string(f), "sha256:"), "/")
	return Hash(hash)
}

// Size is the number of a valid file's bytes.
func (f File) Size() int64 {
	_, digits, _ := strings.Cut(string(f), "/")
	size, _ := strconv.ParseInt(digits, 10, 64)
	return size
}

// FileGone is the error of a plan whose file the store no longer has.
func FileGone() *Error {
	return Errorf(NotFound, "the ledger no longer has this plan's file: a file is dropped a day after its plan ends, and is in no backup").
		WithHint("Nothing was sent. Plan the write again, from the file itself.")
}

// KeepFilesFor is how long a file stays after the last plan that sends it has ended, so that a retry still finds it.
const KeepFilesFor = 24 * time.Hour

// The limits on files where a policy sets none, and the highest that it may set. A MB here is 1,048,576 bytes.
const (
	defaultFileMB  = 100
	defaultQuotaMB = 1000
	mostFileMB     = 1 << 10
	mostQuotaMB    = 1 << 20
)

// FileLimits bounds the files that plans send. A nil one has the defaults.
type FileLimits struct {
	// MaxMB is for one file, and QuotaMB for all that the ledger holds for one member.
	MaxMB   *int `json:"maxMB,omitempty"`
	QuotaMB *int `json:"quotaMB,omitempty"`
}

// MaxBytes is the size of the largest file that may be sent.
func (l *FileLimits) MaxBytes() int64 {
	return int64(*cmp.Or(cmp.Or(l, &FileLimits{}).MaxMB, new(defaultFileMB))) << 20
}

// QuotaBytes is how much the store holds for one member.
func (l *FileLimits) QuotaBytes() int64 {
	return int64(*cmp.Or(cmp.Or(l, &FileLimits{}).QuotaMB, new(defaultQuotaMB))) << 20
}

// Admit refuses a file that is too large.
func (l *FileLimits) Admit(size int64) error {
	if size <= l.MaxBytes() {
		return nil
	}
	return Errorf(InputInvalid, "the file has %d bytes, and policy's files.maxMB allows %d MB", size, l.MaxBytes()>>20).
		WithHint("Send a smaller file, or ask a person to raise the limit.")
}

func (l *FileLimits) validate(problems *Problems) {
	if l == nil {
		return
	}
	if mb := l.MaxMB; mb != nil && (*mb < 1 || *mb > mostFileMB) {
		problems.Add(InputInvalid, "files.maxMB", "must be between 1 and %d; a deny rule stops all files", mostFileMB)
	} else if mb := l.QuotaMB; mb != nil && *mb > mostQuotaMB || l.QuotaBytes() < l.MaxBytes() {
		problems.Add(InputInvalid, "files.quotaMB", "must be between files.maxMB, which is %d, and %d", l.MaxBytes()>>20, mostQuotaMB)
	}
}
