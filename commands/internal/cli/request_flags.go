package cli

import (
	"cmp"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/planledger/planledger/connectors"
	"github.com/planledger/planledger/ledger"
)

// requestField is a field of a driver's request, as a flag or as the argument. [connectors.Command] lists the tags.
type requestField struct {
	reflect.StructField
	// flag is "" for the argument.
	flag     string
	options  []string
	required bool
}

var (
	wordStart = regexp.MustCompile(`([a-z0-9])([A-Z])`)
	capitals  = regexp.MustCompile(`\b[A-Z]+(=[A-Z]+)?\b`)
)

// markValue puts backquotes around the first word in capitals, which then names a flag's value.
func markValue(help string) string {
	at := capitals.FindStringIndex(help)
	if at == nil {
		return help
	}
	return help[:at[0]] + "`" + help[at[0]:at[1]] + "`" + help[at[1]:]
}

func requestFields(action connectors.Action) (fields []requestField) {
	for _, f := range action.Fields() {
		key, omit, _ := strings.Cut(f.Tag.Get("json"), ",")
		tag := strings.Split(f.Tag.Get("flag"), ",")
		name := cmp.Or(tag[0], strings.ToLower(wordStart.ReplaceAllString(key, "$1-$2")))
		switch {
		case f.Tag.Get("arg") != "":
			fields = append(fields, requestField{StructField: f})
		case name != "-" && name != "" && !slices.Contains(action.Omit, name):
			fields = append(fields, requestField{f, name, tag[1:], omit == "" && key != "-"})
		}
	}
	last := func(f requestField) int { return strings.Count(f.Tag.Get("flag"), ",last") }
	slices.SortStableFunc(fields, func(a, b requestField) int { return last(a) - last(b) })
	return fields
}

func (f requestField) asFlag(defaults map[string]int) Flag {
	help := f.Tag.Get("help")
	if f.Type.Kind() != reflect.Bool {
		help = markValue(help)
	}
	help = cmp.Or(help, strings.TrimSuffix(f.Tag.Get("doc"), "."))
	switch kind := f.Type.Kind(); {
	case kind == reflect.Bool:
		return boolFlag(f.flag, help)
	case kind == reflect.String:
		return textFlag(f.flag, help)
	case kind == reflect.Int || f.Type == reflect.TypeFor[*int]():
		return intFlag(f.flag, defaults[f.flag], help)
	case f.Type.ConvertibleTo(reflect.TypeFor[[]string]()) || f.Type.ConvertibleTo(reflect.TypeFor[map[string]string]()):
		return listFlag(f.flag, help)
	}
	panic(fmt.Sprintf("a %v cannot be a flag: give %s the tag flag:\"-\"", f.Type, f.Name))
}

// request fills in an action's request from the command line, and gives a pointer to it.
func (c *Call) request(action connectors.Action, fields []requestField) (any, error) {
	request := reflect.New(action.Request)
	for _, f := range fields {
		if err := c.store(f, request.Elem().FieldByIndex(f.Index)); err != nil {
			return nil, err
		}
	}
	if more, ok := request.Interface().(connectors.FromFlags); ok {
		if e := ledger.AsError(more.FromFlags()); e != nil {
			return nil, e.WithHint("%s", cmp.Or(e.Hint, c.Usage("").Hint))
		}
	}
	for _, f := range fields {
		if f.required && !c.IsSet(f.flag) && request.Elem().FieldByIndex(f.Index).IsZero() {
			return nil, c.Usage("--%s is missing", f.flag)
		}
	}
	return request.Interface(), nil
}

func (c *Call) store(f requestField, to reflect.Value) error {
	set := func(value any) { to.Set(reflect.ValueOf(value).Convert(f.Type)) }
	switch kind := f.Type.Kind(); {
	case f.flag == "" && kind == reflect.Slice:
		set(c.Args)
	case f.flag == "":
		set(strings.Join(c.Args, ""))
		// An unset shell variable must not stand for no URL at all.
		if len(c.Args) > 0 && to.IsZero() && f.Tag.Get("site") != "" {
			return c.Usage("the argument is empty")
		}
	case kind == reflect.Bool:
		set(c.Bool(f.flag))
		c.JSON = c.JSON || c.Bool(f.flag) && slices.Contains(f.options, "json")
		if c.Bool(f.flag) && slices.Contains(f.options, "text") {
			if c.Bool("json") {
				return c.Usage("--json and --%s exclude each other", f.flag)
			}
			c.JSON = false
		}
	case kind == reflect.String:
		set(c.String(f.flag))
		if f.required || slices.Contains(f.options, "nonempty") {
			return c.refuseBlank(f.flag)
		}
	case kind == reflect.Int:
		set(c.Int(f.flag))
	case kind == reflect.Pointer:
		if c.IsSet(f.flag) || c.Int(f.flag) != 0 {
			set(new(c.Int(f.flag)))
		}
	case kind == reflect.Slice:
		set(c.Strings(f.flag))
	default:
		pairs, err := c.pairs(f.flag)
		set(pairs)
		return err
	}
	return nil
}

// refuseBlank keeps an unset shell variable from standing for a default, such as another site or branch.
func (c *Call) refuseBlank(flag string) error {
	if c.IsSet(flag) && strings.TrimSpace(c.String(flag)) == "" {
		return c.Usage("--%s is empty", flag)
	}
	return nil
}

func (c *Call) pairs(flag string) (map[string]string, error) {
	values := map[string]string{}
	for _, pair := range c.Strings(flag) {
		name, value, found := strings.Cut(pair, "=")
		if !found {
			return nil, c.Usage("--%s takes NAME=VALUE", flag)
		}
		if _, twice := values[name]; twice {
			return nil, c.Usage("--%s gives %s twice", flag, name)
		}
		values[name] = value
	}
	return values, nil
}
