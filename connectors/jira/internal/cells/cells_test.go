package cells

import (
	"strings"
	"testing"
	"time"

	"github.com/planledger/planledger/connectors"
)

func TestADateIsReadOneWayOrRefused(t *testing.T) {
	for text, want := range map[string]string{
		"2026-01-31": "2026-01-31T00:00", "2026/1/31": "2026-01-31T00:00", "20260131": "2026-01-31T00:00",
		"31/01/2026": "2026-01-31T00:00", "1/31/2026": "2026-01-31T00:00", "31.1.26": "2026-01-31T00:00",
		"4/4/2026": "2026-04-04T00:00", "Sat, 31st of January 2026": "2026-01-31T00:00", "Sept 3, 2026": "2026-09-03T00:00",
		"03/Nov/26 12:05 AM": "2026-11-03T00:05", "03/Nov/26 12:05\u202fpm": "2026-11-03T12:05", "3 Oct 2026 21:00": "2026-10-03T21:00",
		"2026-01-31T09:00:07.250+05:30": "2026-01-31T03:30", "2026-01-31 09:00 -0330": "2026-01-31T12:30",
		"day-first 03/04/2026": "2026-04-03T00:00", "month-first 03/04/2026": "2026-03-04T00:00",

		"03/04/2026": "could be 3 April 2026 or 4 March 2026", "03.04.26": "could be", "26/01/31": "could be",
		"month-first 31/01/2026": "read month-first", "46053": "is a number", "31 Jan": "with its year", "2026-02-30": "not a date",
		"tomorrow": "not a date", "2026-01-31 13:00 PM": "no clock", "Jan 2026": "not a date", "1/2/3": "not a date",
	} {
		calendar := Calendar{Zone: time.UTC, Year: 2026}
		if order, date, ordered := strings.Cut(text, "-first "); ordered {
			calendar.Order, text = connectors.DateOrder(order+"-first"), date
		}
		m, err := calendar.Read(text)
		if got := m.UTC().Format("2006-01-02T15:04"); err == nil && got != want || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%q gives %s and %v, want %s", text, got, err, want)
		}
	}
}

func TestANumberIsReadOneWayOrRefused(t *testing.T) {
	// Each starts with the file's separator.
	for text, want := range map[string]string{
		",5.0": "5", ",1.234": "1.234", ";0,5": "0.5", ";0.125": "0.125", ",1,234.5": "1234.5", ";1.234,5": "1234.5",
		";1\u00a0234,5": "1234.5", ",−3": "-3", ",1.5E+2": "150", ";1.234.567": "1234567",
		";1.234": "could be", ",1,234": "could be", ",NaN": "not a number", ",about 5": "not a number", ",5-": "not a number",
		",(5)": "not a number", ",1,2,3": "not a number", ",-": "not a number",
	} {
		got, err := Number(text[1:], rune(text[0]))
		if err == nil && got != want || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%q gives %q and %v, want %s", text, got, err, want)
		}
	}
}

func TestADateThatCouldStartWithANearYearIsRefused(t *testing.T) {
	t.Parallel()
	calendar := Calendar{Zone: time.UTC, Year: 2027}
	for text, ambiguous := range map[string]bool{"27-01-28": true, "28-01-27": true, "30-01-31": true, "27-01-27": false, "31/01/27": false} {
		if m, err := calendar.Read(text); (err != nil) != ambiguous {
			t.Errorf("%s gives %v, %v", text, m, err)
		}
	}
}
