package projections

// Holds gives the test by which a query's text is looked for in an event: in its values, in any letter case.
func Holds(text string) func(event []byte) bool { return newTextFilter(text).in }
