package ledger

import (
	"bytes"
	stdjson "encoding/json"
	"fmt"
	"sync"

	"github.com/segmentio/encoding/json"

	"github.com/planledger/planledger/internal/nesting"
)

// JSON is a value whose shape only a connector knows.
type JSON = json.RawMessage

// Marshal writes one line of JSON with sorted map keys, so equal values give
// equal bytes. Digests and the hash chain rest on that.
func Marshal[T any](v T) ([]byte, error) {
	buffer := buffers.Get().(*[]byte)
	defer buffers.Put(buffer)
	data, err := json.Append((*buffer)[:0], v, json.SortMapKeys)
	if *buffer = data; err != nil {
		return nil, err
	}
	// A [JSON] value is copied as it is, line breaks and all.
	if OneLine(data) {
		return bytes.Clone(data), nil
	}
	var line bytes.Buffer
	err = json.Compact(&line, data)
	return line.Bytes(), err
}

var buffers = sync.Pool{New: func() any { return new([]byte) }}

// OneLine reports whether JSON has no line break. An event never has one, so
// that an export can hold its exact bytes on one line.
func OneLine(data []byte) bool {
	return bytes.IndexByte(data, '\n') < 0 && bytes.IndexByte(data, '\r') < 0
}

// Unmarshal reads JSON from anywhere. It refuses nesting that could overflow the stack.
// The result shares no memory with data.
func Unmarshal[T any](data []byte, v *T) error {
	if nesting.Within(data, nesting.Safe) && UnmarshalOwn(data, v) == nil {
		return nil
	}
	// The standard library is several times slower. It has the better errors, and reads on past a value of the wrong type.
	return stdjson.Unmarshal(data, v)
}

// UnmarshalOwn is a faster [Unmarshal] for JSON that planledger wrote itself: stored events,
// rows of the query database and a host's replies. It has no limit on nesting, so it also serves an
// UnmarshalJSON method, whose caller has checked that.
func UnmarshalOwn[T any](data []byte, v *T) error { return json.Unmarshal(data, v) }

// MustJSON is [Marshal] for values that cannot fail: our own types, holding
// JSON that was already parsed.
func MustJSON[T any](v T) JSON {
	data, err := Marshal(v)
	if err != nil {
		panic(fmt.Sprintf("ledger: encoding %T: %v", v, err))
	}
	return data
}

// sameJSON compares two values that [Marshal] wrote. An absent value is null.
func sameJSON(a, b JSON) bool { return bytes.Equal(orNull(a), orNull(b)) }

func orNull(v JSON) JSON {
	if len(v) == 0 {
		return JSON("null")
	}
	return v
}
