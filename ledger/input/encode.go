package input

import (
	"reflect"
	"strconv"

	"github.com/planledger/planledger/ledger"
)

// Encode writes an input as canonical JSON, which [Decode] reads back. Keys that
// are optional and empty are left out.
func Encode[T any](v T) ledger.JSON {
	return write(shapeOf(reflect.TypeFor[T]()), reflect.ValueOf(v)).append(nil)
}

func write(s *shape, src reflect.Value) value {
	switch s.form {
	case pointerForm:
		if src.IsNil() {
			return value{kind: null}
		}
		return write(s.inner, src.Elem())
	case optionalForm:
		if src.Field(optionalNull).Bool() {
			return value{kind: null}
		}
		return write(s.inner, src.Field(optionalValue))
	case rawTextForm:
		return src.Interface().(Text).value()
	case numberForm:
		if src.Len() == 0 {
			return value{kind: null}
		}
		return value{kind: number, text: src.String()}
	case intForm:
		return value{kind: number, text: strconv.FormatInt(src.Int(), 10)}
	case boolForm:
		return value{kind: boolean, text: strconv.FormatBool(src.Bool())}
	case listForm:
		return listValue(src.Convert(reflect.TypeFor[[]string]()).Interface().([]string))
	case editForm:
		return src.Interface().(Edit).value()
	case textMapForm, rawMapForm:
		return writeMap(src)
	case structForm:
		return writeStruct(s, src)
	default:
		return textValue(src.String())
	}
}

func writeStruct(s *shape, src reflect.Value) value {
	v := objectValue()
	if s.custom != nil {
		v = writeMap(src.FieldByIndex(s.custom))
	}
	for _, f := range s.fields {
		member := src.FieldByIndex(f.index)
		if empty := member.IsZero() || member.Kind() == reflect.Map && member.Len() == 0; f.required || !empty {
			v.members[f.name] = write(f.shape, member)
		}
	}
	return v
}

func writeMap(src reflect.Value) value {
	v := objectValue()
	for key, member := range src.Seq2() {
		if member.Kind() == reflect.String {
			v.members[key.String()] = textValue(member.String())
			continue
		}
		// What cannot be parsed is passed on as it is, for Decode to refuse: null would clear the field.
		parsed, ok := parse(member.Bytes(), new(ledger.Problems))
		if !ok {
			parsed = value{text: string(member.Bytes())}
		}
		v.members[key.String()] = parsed
	}
	return v
}

func (t Text) value() value {
	if !t.Raw {
		return textValue(t.Value)
	}
	v := objectValue()
	v.members[rawKey] = textValue(t.Value)
	return v
}

func (e Edit) value() value {
	if e.Replace {
		return listValue(e.Items)
	}
	v := objectValue()
	if len(e.Add) > 0 {
		v.members[addKey] = listValue(e.Add)
	}
	if len(e.Remove) > 0 {
		v.members[removeKey] = listValue(e.Remove)
	}
	return v
}
