package secret

import (
	"bufio"
	"bytes"
	"errors"
	"io"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	// windowBytes is how much of a stream is searched at a time. Each window repeats the last overlapBytes of the one
	// before it, which is more than a private key has.
	windowBytes  = 512 << 10
	overlapBytes = 16 << 10
	// sniffBytes is how far Git, too, looks for the zero byte that tells that a file is no text.
	sniffBytes = 8000
)

// Text reads a stream as text, and converts UTF-16 that has a byte order mark, as Windows writes its logs. It gives nil
// for a stream that is no text.
func Text(stream io.Reader) *bufio.Reader {
	text := bufio.NewReaderSize(transform.NewReader(stream, unicode.BOMOverride(transform.Nop)), windowBytes)
	if start, _ := text.Peek(sniffBytes); bytes.IndexByte(start, 0) >= 0 { // The next read meets an error again.
		return nil
	}
	return text
}

// FindInStream is [Scanner.Find] for a stream of any length. It stops early if it finds a secret, or no text.
func (s *Scanner) FindInStream(stream io.Reader) (*Finding, error) {
	text := Text(stream)
	for lines := 0; text != nil; {
		window, err := text.Peek(windowBytes)
		last := errors.Is(err, io.EOF)
		if err != nil && !last {
			return nil, err
		}
		// Windows begin and end between lines where they can, since half a line can look like a secret.
		if end := bytes.LastIndexByte(window, '\n'); !last && end > windowBytes/2 {
			window = window[:end+1]
		}
		if found := s.Find(string(window)); found != nil {
			found.Line = lines + max(found.Line, 1)
			return found, nil
		}
		if last {
			break
		}
		next := len(window) - overlapBytes
		if start := bytes.LastIndexByte(window[:next], '\n'); start > next/2 {
			next = start + 1
		}
		lines += bytes.Count(window[:next], []byte("\n"))
		_, _ = text.Discard(next) // They are in the buffer.
	}
	return nil, nil
}
