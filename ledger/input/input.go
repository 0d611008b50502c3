// Package input turns one declaration of an operation's input, a Go struct, into
// its parameters, a strict decoder and a canonical encoder.
//
// The json tag names a key and the doc tag describes it. A key is required unless
// its tag has omitempty or omitzero. A field may be a string, bool, int, [Number], [ID], [Text],
// []string, [Edit], struct, map[string]string or map[string]ledger.JSON. A plain
// string must not be empty. A pointer tells an absent key from an empty value, and
// an [Optional] also takes null. Any other type is a programmer's mistake, and panics.
package input

import (
	"encoding/json"
	"reflect"

	"github.com/planledger/planledger/ledger"
)

// Number is a JSON number with all its digits. It may be given in quotes.
type Number = json.Number

// ID is a name or an id, which may be given as a JSON number.
type ID string

// Text is a string that people type or, given as {"raw": ...}, one in the form that the remote stores.
type Text struct {
	// Value holds a raw value that is no string as its JSON.
	Value string
	Raw   bool
}

// File is the path of a file that the write sends. An input may have one, at its top level. Planning replaces it with the
// [ledger.File] of the bytes, and gives the key [FileNameKey] the file's own name if the input leaves it out.
type File string

// FileNameKey is the key that an input with a [File] must also declare.
const FileNameKey = "name"

// Custom takes the keys that its struct does not declare, with canonical values.
// The field needs no tag.
type Custom map[string]ledger.JSON

// Optional is a value that may be absent, null or given.
type Optional[T any] struct {
	// Set is true when the key is there, even as null.
	Set   bool
	Null  bool
	Value T
}

func (Optional[T]) nullable() {}

// Edit is a list that replaces, or the items to add to and remove from one.
type Edit struct {
	// Replace says that Items is the whole new list, even when it is empty.
	Replace bool
	Items   []string
	Add     []string
	Remove  []string
}

// Params describes the keys of T.
func Params[T any]() []ledger.Param { return shapeOf(reflect.TypeFor[T]()).params() }

// Describe makes the operation whose input is T.
func Describe[T any](name, summary string, keyed bool) ledger.Operation {
	s := shapeOf(reflect.TypeFor[T]())
	return ledger.Operation{Name: name, Summary: summary, Keyed: keyed, Params: s.params(), Custom: s.custom != nil}
}
