// Package cells reads dates and numbers as people and spreadsheets write them. It refuses what could mean two things.
package cells

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
	"unicode"

	"github.com/planledger/planledger/connectors"
)

// Day is the precision of a date with no time.
const Day = 24 * time.Hour

// Moment is one reading of a date, or of a date and a time.
type Moment struct {
	time.Time
	// Precision is a day, a minute or a second.
	Precision time.Duration
	// Zoned says that the text named its own zone.
	Zoned bool
}

// Covers reports whether a time, written to the moment's precision, would be the moment.
func (m Moment) Covers(t time.Time) bool { return !t.Before(m.Time) && t.Before(m.End()) }

// End is the first time that would be written as a later one.
func (m Moment) End() time.Time {
	if m.Precision == Day {
		return m.AddDate(0, 0, 1)
	}
	return m.Add(m.Precision)
}

// Calendar reads dates.
type Calendar struct {
	Order connectors.DateOrder
	// Zone is that of a time which names none.
	Zone *time.Location
	// Year is the present one.
	Year int
}

var (
	clock = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)^(.*?)(?:[\pZ,t]+(?:at )?(\d\d?):(\d\d)(?::(\d\d)(?:[.,]\d+)?)?` +
			`\pZ*(?:([ap])\.?m\.?)?\pZ*(z|utc|gmt|[+-]\d\d:?\d\d)?)?$`)
	})
	errNoDate = errors.New("is not a date with its year, such as 2026-01-31 or 31 Jan 2026")
)

// Read gives the one thing that a text can mean.
func (c Calendar) Read(text string) (Moment, error) {
	readings, err := c.Readings(text)
	if err != nil {
		return Moment{}, err
	}
	if len(readings) > 1 {
		const layout = "2 January 2006"
		return Moment{}, fmt.Errorf("could be %s or %s; write it as 2026-01-31, or add --dates %s or --dates %s",
			readings[0].Format(layout), readings[1].Format(layout), connectors.DayFirst, connectors.MonthFirst)
	}
	return readings[0], nil
}

// Readings gives all that a text can mean, which is at least one thing.
func (c Calendar) Readings(text string) (readings []Moment, _ error) {
	parts := clock().FindStringSubmatch(text)
	if parts == nil {
		return nil, errNoDate
	}
	hour, minute, second, half := number(parts[2]), number(parts[3]), number(parts[4]), strings.ToLower(parts[5])
	if hour > 23 || minute > 59 || second > 59 || half != "" && (hour < 1 || hour > 12) {
		return nil, errors.New("has a time that no clock shows")
	}
	if half != "" {
		hour = hour%12 + map[string]int{"p": 12}[half]
	}
	m, zone := Moment{Precision: Day, Zoned: parts[6] != ""}, c.Zone
	if parts[4] != "" {
		m.Precision = time.Second
	} else if parts[2] != "" {
		m.Precision = time.Minute
	}
	if m.Zoned {
		offset := number(strings.ReplaceAll(parts[6], ":", ""))
		zone = time.FixedZone("", offset/100*3600+offset%100*60)
	}
	for _, d := range c.dates(wordsOf(parts[1])) {
		m.Time = time.Date(d.year, time.Month(d.month), d.day, hour, minute, second, 0, zone)
		if !slices.ContainsFunc(readings, func(other Moment) bool { return other.Equal(m.Time) }) {
			readings = append(readings, m)
		}
	}
	if len(readings) > 0 {
		return readings, nil
	}
	if _, err := strconv.ParseFloat(text, 64); err == nil {
		return nil, errors.New("is a number, and not a date; format the column as dates, and save the sheet again")
	}
	if c.Order != "" {
		return nil, fmt.Errorf("%w, when it is read %s", errNoDate, c.Order)
	}
	return nil, errNoDate
}

type date struct{ year, month, day int }

func (d date) impossible() bool {
	t := time.Date(d.year, time.Month(d.month), d.day, 0, 0, 0, 0, time.UTC)
	return d.year < 1900 || d.year > 2200 || int(t.Month()) != d.month || t.Day() != d.day
}

func (c Calendar) dates(words []string) (found []date) {
	if len(words) == 1 && len(words[0]) == 8 {
		words = []string{words[0][:4], words[0][4:6], words[0][6:]}
	}
	if len(words) != 3 {
		return nil
	}
	named := slices.IndexFunc(words, func(word string) bool { return monthOf(word) > 0 })
	first, second, last := words[0], words[1], words[2]
	switch {
	case len(first) == 4 && named != 0:
		found = []date{{number(first), max(monthOf(second), number(second)), number(last)}}
	case named == 0:
		found = []date{{yearOf(last), monthOf(first), number(second)}}
	case named == 1:
		found = []date{{yearOf(last), monthOf(second), number(first)}}
	default:
		if c.Order != connectors.MonthFirst {
			found = append(found, date{yearOf(last), number(second), number(first)})
		}
		if c.Order != connectors.DayFirst {
			found = append(found, date{yearOf(last), number(first), number(second)})
		}
		// 26/01/31 may well start with its year. Hardly anyone means that by 31/01/26, unless that year is near.
		away := func(word string) int { return max(yearOf(word)-c.Year, c.Year-yearOf(word)) }
		if c.Order == "" && len(last) == 2 && away(first) <= max(1, away(last)) {
			found = append(found, date{yearOf(first), number(second), number(last)})
		}
	}
	return slices.DeleteFunc(found, date.impossible)
}

// wordsOf splits a date into its day, month and year, without a weekday or the end of an ordinal.
func wordsOf(text string) (words []string) {
	for word := range strings.FieldsFuncSeq(strings.ToLower(text), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }) {
		for _, suffix := range []string{"st", "nd", "rd", "th"} {
			if day, found := strings.CutSuffix(word, suffix); found && number(day) > 0 {
				word = day
			}
		}
		if word != "of" && placeOf(word, "monday tuesday wednesday thursday friday saturday sunday") == 0 {
			words = append(words, word)
		}
	}
	return words
}

func monthOf(word string) int {
	return placeOf(word, "january february march april may june july august september october november december")
}

// placeOf counts from 1, and takes a name's first three letters or more.
func placeOf(word, names string) int {
	return 1 + slices.IndexFunc(strings.Fields(names), func(name string) bool { return len(word) >= 3 && strings.HasPrefix(name, word) })
}

func yearOf(word string) int {
	if n, err := strconv.Atoi(word); err == nil && len(word) == 2 {
		return 2000 + n
	}
	return number(word)
}

// number is 0 for anything else.
func number(word string) int {
	n, _ := strconv.Atoi(word)
	return n
}
