package userfile

import (
	"reflect"
	"slices"

	"github.com/planledger/planledger/ledger/input"
)

// Keys lists the keys that an object in a file may have. Use it in place of a struct when the keys are known only at
// run time, as a driver's settings are.
type Keys []Key

// Key is one allowed key. Into receives its value: it is a pointer or, for a nested object, a [Keys] or an [Each].
type Key struct {
	Name string
	Into any
}

// Each describes an object whose keys are names that the user chooses, such as the names of sites. It is called with
// each name, and returns the keys allowed in the object under that name.
type Each func(name string) Keys

// DecodeKeys fills what keys point to from the file. It refuses unknown keys, reads no text as a number or a date,
// and takes a lone value for a list of one. An empty file changes nothing.
func DecodeKeys(f File, keys Keys) error {
	root, err := f.parse()
	if err != nil || root == nil {
		return err
	}
	var d decoder
	d.decodeInto(root, keys, "")
	return f.Refuse(d.problems, "Correct the file, and run the command again.")
}

func (d *decoder) decodeInto(n *node, into any, path string) {
	keys, isKeys := into.(Keys)
	each, isEach := into.(Each)
	switch {
	case !isKeys && !isEach:
		d.decode(n, reflect.ValueOf(into).Elem(), path)
		return
	case n.kind == null:
		return
	case n.kind != object:
		d.fail(n, path, "must be keys and values, and is %s", n.describe())
		return
	}
	var names []string
	for _, key := range keys {
		names = append(names, key.Name)
	}
	for i, key := range n.keys {
		switch at := slices.Index(names, key.text); {
		case isEach:
			d.decodeInto(n.items[i], each(key.text), input.Path(path, key.text))
		case at >= 0:
			d.decodeInto(n.items[i], keys[at].Into, input.Path(path, key.text))
		default:
			d.problems = append(d.problems, unknownKey(key, path, names))
		}
	}
}
