package input

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync"

	"github.com/planledger/planledger/ledger"
)

// form is how a Go type is read and written.
type form int

const (
	textForm form = iota
	idForm
	rawTextForm
	numberForm
	intForm
	boolForm
	listForm
	editForm
	structForm
	textMapForm
	rawMapForm
	pointerForm
	optionalForm
)

// The positions of Optional's fields.
const (
	optionalSet = iota
	optionalNull
	optionalValue
)

// shape is what reflection found in a type.
type shape struct {
	form   form
	file   bool    // the text is a File
	inner  *shape  // of a pointer or an Optional
	fields []field // of a struct, as declared
	custom []int   // the index of a struct's Custom field
}

type field struct {
	name, doc string
	required  bool
	index     []int
	shape     *shape
}

var shapes sync.Map // reflect.Type to *shape

func shapeOf(t reflect.Type) *shape {
	s, ok := shapes.Load(t)
	if !ok {
		s, _ = shapes.LoadOrStore(t, inspect(t))
	}
	return s.(*shape)
}

func inspect(t reflect.Type) *shape {
	switch kind := t.Kind(); {
	case t == reflect.TypeFor[Number]():
		return &shape{form: numberForm}
	case t == reflect.TypeFor[ID]():
		return &shape{form: idForm}
	case t == reflect.TypeFor[Text]():
		return &shape{form: rawTextForm}
	case t == reflect.TypeFor[Edit]():
		return &shape{form: editForm}
	case kind == reflect.String:
		return &shape{form: textForm, file: t == reflect.TypeFor[File]()}
	case kind == reflect.Int:
		return &shape{form: intForm}
	case kind == reflect.Bool:
		return &shape{form: boolForm}
	case t.ConvertibleTo(reflect.TypeFor[[]string]()):
		return &shape{form: listForm}
	case t.ConvertibleTo(reflect.TypeFor[map[string]string]()):
		return &shape{form: textMapForm}
	case t.ConvertibleTo(reflect.TypeFor[Custom]()):
		return &shape{form: rawMapForm}
	case kind == reflect.Pointer:
		return &shape{form: pointerForm, inner: shapeOf(t.Elem())}
	case t.Implements(reflect.TypeFor[interface{ nullable() }]()):
		return &shape{form: optionalForm, inner: shapeOf(t.Field(optionalValue).Type)}
	case kind == reflect.Struct:
		return inspectStruct(t)
	}
	panic(fmt.Sprintf("input: %v cannot be part of an input", t))
}

func inspectStruct(t reflect.Type) *shape {
	s := &shape{form: structForm}
	for _, f := range reflect.VisibleFields(t) {
		name, options, _ := strings.Cut(f.Tag.Get("json"), ",")
		switch {
		case f.Type == reflect.TypeFor[Custom]() && (name == "" || name == "-"):
			s.custom = f.Index
		case f.Anonymous || !f.IsExported() || name == "-":
		case name == "":
			panic(fmt.Sprintf("input: %v.%s has no json tag", t, f.Name))
		default:
			s.fields = append(s.fields, field{
				name: name, doc: f.Tag.Get("doc"), index: f.Index, shape: shapeOf(f.Type),
				required: !strings.Contains(options, "omitempty") && !strings.Contains(options, "omitzero"),
			})
		}
	}
	return s
}

func (s *shape) field(name string) *field {
	if i := slices.IndexFunc(s.fields, func(f field) bool { return f.name == name }); i >= 0 {
		return &s.fields[i]
	}
	return nil
}

func (s *shape) names() []string {
	names := make([]string, len(s.fields))
	for i, f := range s.fields {
		names[i] = f.name
	}
	return names
}

func (s *shape) params() []ledger.Param {
	var params []ledger.Param
	for _, f := range s.fields {
		p := ledger.Param{Name: f.name, Doc: f.doc, Required: f.required, Nullable: f.shape.form == optionalForm}
		core := f.shape
		for core.inner != nil {
			core = core.inner
		}
		p.Type, p.Numeric, p.File, p.Params = core.form.paramType(), core.form == idForm, core.file, core.params()
		params = append(params, p)
	}
	return params
}

func (f form) paramType() ledger.ParamType {
	switch f {
	case textForm, idForm, rawTextForm:
		return ledger.StringParam
	case numberForm, intForm:
		return ledger.NumberParam
	case boolForm:
		return ledger.BoolParam
	case listForm:
		return ledger.ListParam
	case editForm:
		return ledger.EditParam
	default:
		return ledger.ObjectParam
	}
}
