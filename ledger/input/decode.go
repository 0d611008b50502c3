package input

import (
	"bytes"
	"reflect"
	"slices"
	"strconv"

	"github.com/planledger/planledger/internal/hint"
	"github.com/planledger/planledger/ledger"
)

const fixHint = string(hint.CorrectInput)

// Decode reads an input strictly. Its error lists every problem, and the result
// then holds what was valid. No data at all is an empty object.
func Decode[T any](data ledger.JSON) (T, error) {
	if len(bytes.TrimSpace(data)) == 0 {
		data = ledger.JSON("{}")
	}
	return decode[T]("", data)
}

// DecodeEdit reads a custom field's value as a list or an edit.
func DecodeEdit(field string, data ledger.JSON) (Edit, error) { return decode[Edit](field, data) }

func decode[T any](path string, data ledger.JSON) (T, error) {
	var (
		out T
		d   decoder
	)
	if v, ok := parse(data, &d.Problems); ok {
		d.read(path, v, shapeOf(reflect.TypeFor[T]()), reflect.ValueOf(&out).Elem())
	}
	return out, d.Err(fixHint)
}

type decoder struct{ ledger.Problems }

func (d *decoder) refuse(path, format string, args ...any) {
	if path == "" {
		format = "the input " + format
	}
	d.Add(ledger.InputInvalid, path, format, args...)
}

// is reports whether v has one of the kinds, and notes a problem if not.
func (d *decoder) is(path string, v value, want kind, others ...kind) bool {
	if v.kind == want || slices.Contains(others, v.kind) {
		return true
	}
	d.refuse(path, "must be %s, not %s", want, v.kind)
	return false
}

func (d *decoder) read(path string, v value, s *shape, dst reflect.Value) {
	switch s.form {
	case pointerForm:
		before, target := len(d.Problems), reflect.New(dst.Type().Elem())
		if d.read(path, v, s.inner, target.Elem()); len(d.Problems) == before {
			dst.Set(target)
		}
	case optionalForm:
		before := len(d.Problems)
		if v.kind != null {
			d.read(path, v, s.inner, dst.Field(optionalValue))
		}
		dst.Field(optionalSet).SetBool(len(d.Problems) == before)
		dst.Field(optionalNull).SetBool(v.kind == null)
	case textForm:
		if d.is(path, v, text) {
			dst.SetString(v.text)
		}
	case idForm:
		if d.is(path, v, text, number) {
			dst.SetString(v.text)
		}
	case rawTextForm:
		dst.Set(reflect.ValueOf(d.rawText(path, v)))
	case numberForm:
		if v.kind == text && isNumber(v.text) || d.is(path, v, number) {
			dst.SetString(v.text)
		}
	case intForm:
		if n, err := strconv.ParseInt(v.text, 10, 32); err == nil {
			dst.SetInt(n)
		} else {
			d.refuse(path, "must be a whole number, of at most nine digits")
		}
	case boolForm:
		if d.is(path, v, boolean) {
			dst.SetBool(v.text == "true")
		}
	case listForm:
		dst.Set(reflect.ValueOf(d.list(path, v)).Convert(dst.Type()))
	case editForm:
		dst.Set(reflect.ValueOf(d.edit(path, v)))
	case textMapForm:
		dst.Set(reflect.ValueOf(d.textMap(path, v)).Convert(dst.Type()))
	case rawMapForm:
		if d.is(path, v, object) {
			dst.Set(reflect.ValueOf(rawMap(v, v.keys())).Convert(dst.Type()))
		}
	case structForm:
		if d.is(path, v, object) {
			d.readStruct(path, v, s, dst)
		}
	}
}

func (d *decoder) readStruct(path string, v value, s *shape, dst reflect.Value) {
	var unknown []string
	for key := range v.members {
		if s.field(key) == nil {
			unknown = append(unknown, key)
		}
	}
	switch {
	case len(unknown) == 0:
	case s.custom != nil:
		dst.FieldByIndex(s.custom).Set(reflect.ValueOf(rawMap(v, unknown)))
	default:
		fields := s.field(fieldsKey)
		d.unknown(path, unknown, s.names(), path == "" && fields != nil && fields.shape.form == rawMapForm)
	}
	for _, f := range s.fields {
		at := Path(path, f.name)
		switch member, given := v.members[f.name]; {
		case !given && f.required:
			d.refuse(at, "is required")
		case !given:
		case member.kind == text && member.text == "" && (f.shape.form == textForm || f.shape.form == idForm):
			d.refuse(at, "must not be empty")
		default:
			d.read(at, member, f.shape, dst.FieldByIndex(f.index))
		}
	}
}

func (d *decoder) unknown(path string, keys, known []string, nestsFields bool) {
	slices.Sort(keys)
	for _, key := range keys {
		if key == "" {
			key = `""`
		}
		message := "is not a known key"
		if nestsFields {
			message += ". If it is a field, " + InsideFields(key)
		}
		d.Problems = append(d.Problems, ledger.Problem{
			Code: ledger.InputInvalid, Field: Path(path, key), Message: message, Choices: known,
		})
	}
}

const fieldsKey = "fields"

// InsideFields says how to give a field to an operation that takes its fields in an object of their own.
func InsideFields(name string) string {
	return "put it inside " + strconv.Quote(fieldsKey) + ", which on a command line is " +
		strconv.Quote(Path(fieldsKey, name)+"=VALUE")
}

func (d *decoder) rawText(path string, v value) Text {
	raw, given := v.members[rawKey]
	switch {
	case given && len(v.members) == 1 && raw.kind == object:
		return Text{Value: string(raw.append(nil)), Raw: true}
	case given && len(v.members) == 1 && raw.kind == text:
		return Text{Value: raw.text, Raw: true}
	case d.is(path, v, text):
		return Text{Value: v.text}
	}
	return Text{}
}

const rawKey = "raw"

// list takes a lone string as a list of one, which is how an [Assignment] gives a custom field.
func (d *decoder) list(path string, v value) []string {
	if !d.is(path, v, list, text) {
		return nil
	}
	if v.kind == text {
		return []string{v.text}
	}
	items := make([]string, 0, len(v.items))
	for i, item := range v.items {
		if item.kind != text {
			d.refuse(path, "item %d must be %s, not %s", i+1, text, item.kind)
			continue
		}
		items = append(items, item.text)
	}
	return items
}

func (d *decoder) edit(path string, v value) Edit {
	if v.kind == list || v.kind == text {
		return Edit{Replace: true, Items: d.list(path, v)}
	}
	if v.kind != object {
		d.refuse(path, `must be a list, or {"add":[],"remove":[]}, not %s`, v.kind)
		return Edit{}
	}
	var e Edit
	before := len(d.Problems)
	for _, key := range v.keys() {
		switch key {
		case addKey:
			e.Add = d.list(Path(path, key), v.members[key])
		case removeKey:
			e.Remove = d.list(Path(path, key), v.members[key])
		default:
			d.unknown(path, []string{key}, []string{addKey, removeKey}, false)
		}
	}
	if len(e.Add)+len(e.Remove) == 0 && len(d.Problems) == before {
		d.refuse(path, "names nothing to add or remove")
	}
	removed := slices.Sorted(slices.Values(e.Remove))
	for _, item := range e.Add {
		if _, both := slices.BinarySearch(removed, item); both {
			d.refuse(path, "both adds and removes %q", item)
		}
	}
	return e
}

// The keys of an edit.
const (
	addKey    = "add"
	removeKey = "remove"
)

func (d *decoder) textMap(path string, v value) map[string]string {
	if !d.is(path, v, object) {
		return nil
	}
	texts := make(map[string]string, len(v.members))
	for _, key := range v.keys() {
		if member := v.members[key]; d.is(Path(path, key), member, text, number, boolean) {
			texts[key] = member.text
		}
	}
	return texts
}

func rawMap(v value, keys []string) Custom {
	raw := make(Custom, len(keys))
	for _, key := range keys {
		raw[key] = v.members[key].append(nil)
	}
	return raw
}
