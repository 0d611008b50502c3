package cells

import (
	"errors"
	"regexp"
	"strconv"
	"strings"
	"sync"
)

var numberForms = sync.OnceValue(func() (forms struct{ point, comma *regexp.Regexp }) {
	forms.point = regexp.MustCompile(`^[-+]?(\d*|[1-9]\d{0,2}([,'’\pZ]\d{3})+)(\.\d+)?([eE][-+]?\d+)?$`)
	forms.comma = regexp.MustCompile(`^[-+]?(\d*|[1-9]\d{0,2}([.'’\pZ]\d{3})+)(,\d+)?([eE][-+]?\d+)?$`)
	return forms
})

// Number writes a number plainly. Its text may have a decimal comma, and marks between thousands. Where commas separate
// the cells, 1.234 has a decimal point.
func Number(text string, separator rune) (string, error) {
	text = strings.Replace(text, "−", "-", 1)
	point, comma := plain(text, numberForms().point, '.'), plain(text, numberForms().comma, ',')
	switch {
	case point == "" && comma == "":
		return "", errors.New("is not a number, such as 5 or 0.5")
	case point == "":
		return comma, nil
	case comma == "" || comma == point || separator == ',' && strings.Contains(text, "."):
		return point, nil
	}
	return "", errors.New("could be " + point + " or " + comma + "; write it with no mark between thousands, or with a fourth decimal")
}

// plain is "" for a text that is not of the form.
func plain(text string, form *regexp.Regexp, decimal rune) string {
	n, err := strconv.ParseFloat(strings.Map(func(r rune) rune {
		if r == decimal {
			return '.'
		} else if strings.ContainsRune("0123456789+-eE", r) {
			return r
		}
		return -1
	}, text), 64)
	if err != nil || !form.MatchString(text) {
		return ""
	}
	return strconv.FormatFloat(n, 'f', -1, 64)
}

// IsError reports whether a cell is what a spreadsheet shows for a formula that failed, or a column that is too narrow.
func IsError(cell string) bool {
	switch cell {
	case "#DIV/0!", "#N/A", "#NAME?", "#NULL!", "#NUM!", "#REF!", "#VALUE!", "#SPILL!", "#CALC!", "#ERROR!":
		return true
	}
	return len(cell) > 3 && strings.Trim(cell, "#") == ""
}
