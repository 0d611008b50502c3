package audit

import (
	"context"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/planledger/planledger/internal/hint"
	"github.com/planledger/planledger/ledger"
	"github.com/planledger/planledger/ledger/internal/stream"
)

// Selection says what to erase. Exactly one of IDs, Key, Text and Before is set.
type Selection struct {
	// IDs name plans and change sets.
	IDs []ledger.ID
	// Key is the key or the id of a target, on any site.
	Key string
	// Text is looked for with Holds, which reports whether one of an event's values has it.
	Text  string
	Holds func(event []byte) bool
	// Before takes what was made before that time.
	Before time.Time
}

// String says how the plans were chosen, and never gives the text.
func (s Selection) String() string {
	switch {
	case s.Key != "":
		return "by key " + s.Key
	case s.Text != "":
		return "by text"
	case !s.Before.IsZero():
		return "made before " + s.Before.UTC().Format(time.RFC3339)
	}
	return "by id"
}

// Why says why an erasure takes something.
type Why string

// The reasons.
const (
	Selected    Why = "selected"
	SameWrite   Why = "same write"
	SameFile    Why = "same file"
	RepeatsText Why = "repeats it"
	HashesText  Why = "hashes it"
	ItsSet      Why = "its set"
)

// Choice is all that an erasure would take.
type Choice struct {
	Events ledger.Spans
	// Through is the last event that was read.
	Through uint64
	// Counts has the number of plans, sets, refusals and downloads, by the type of their first event.
	Counts map[ledger.EventType]int
	Files  int
	// Stays lists the events that will hold the text all the same: in a name that stubs keep, or because they are
	// never erased.
	Stays []uint64

	taken []*item
	why   map[*item]Why
}

// chooser reads a history once, and then what has been added to it.
type chooser struct {
	Selection
	reader Reader
	index  itemIndex
	head   ledger.Head
	// keyed has the targets that the key has stood for.
	keyed map[ledger.Place]bool
	stays []uint64
}

func newChooser(reader Reader, s Selection) *chooser {
	return &chooser{Selection: s, reader: reader, index: itemIndex{byID: map[ledger.ID]*item{}}, keyed: map[ledger.Place]bool{}}
}

// read checks the chain as it goes, so that nothing is erased from a ledger that is damaged.
func (c *chooser) read(ctx context.Context, last uint64, progress func(done, total uint64)) error {
	if last <= c.head.Seq {
		return nil
	}
	return stream.ReadSpans(ctx, c.reader, ledger.Spans{{c.head.Seq + 1, last}}, func(e ledger.Entry) error {
		if err := e.Follows(c.head); err != nil {
			return err
		}
		if c.head = e.Head(); progress != nil && e.Seq%pageEvents == 0 {
			progress(e.Seq, last)
		}
		return c.see(e)
	})
}

func (c *chooser) see(e ledger.Entry) error {
	holds := c.holds(e.Data)
	if !e.Type.Erasable() {
		if holds {
			c.stays = append(c.stays, e.Seq)
		}
		return nil
	}
	it, err := c.index.add(e)
	if err != nil {
		return err
	}
	if c.Key != "" {
		_, targets := targetsOf(e.Event)
		if e.Receipt != nil && e.Receipt.Created != nil {
			targets = []ledger.Target{*e.Receipt.Created}
		}
		for _, t := range targets {
			if strings.EqualFold(t.Key, c.Key) || strings.EqualFold(t.ID, c.Key) {
				c.keyed[ledger.Place{Site: it.places[0].Site, ID: t.ID}] = true
			}
		}
	}
	if !holds {
		return nil
	}
	it.holdsText = it.holdsText || e.Erased == nil
	stub, err := e.Stub("")
	if err == nil && c.holds(stub.Data) {
		c.stays = append(c.stays, e.Seq)
	}
	return err
}

// chanceBytes is the length below which a text may turn up by chance in a hash, an id, a time or a position.
const chanceBytes = 16

var (
	machineValue = regexp.MustCompile(`"(sha256:)?[0-9a-f]{32,64}"|"[0-9A-Z]{26}"|"\d{4}-\d\d-\d\dT[\d:.]+Z"`)
	machineField = regexp.MustCompile(`"(format|seq|since|derivation)":\d+|"type":"(plan|set|ledger)-[a-z]+"`)
)

func (c *chooser) holds(event []byte) bool {
	if c.Text == "" || !c.Holds(event) {
		return false
	}
	return len(c.Text) >= chanceBytes || c.Holds(machineField.ReplaceAll(machineValue.ReplaceAll(event, []byte(`""`)), []byte(`"":""`)))
}

func (c *chooser) selects(it *item, named map[ledger.ID]bool) bool {
	switch {
	case c.Key != "":
		return slices.ContainsFunc(it.touched(), func(at ledger.Place) bool { return c.keyed[at] }) ||
			slices.ContainsFunc(it.needs, func(creator *item) bool { return c.selects(creator, nil) })
	case c.Text != "":
		return it.holdsText
	case !c.Before.IsZero():
		return it.created.Before(c.Before)
	}
	return named[it.id] || named[it.set]
}

// choose works out the choice from what has been read.
func (c *chooser) choose(ctx context.Context) (Choice, error) {
	named := map[ledger.ID]bool{}
	for _, id := range c.IDs {
		if named[id] = true; c.index.byID[id] == nil {
			return Choice{}, ledger.NoSuchPlan(id)
		}
	}
	choice := Choice{Through: c.head.Seq, Stays: c.stays, Counts: map[ledger.EventType]int{}, why: map[*item]Why{}}
	for _, it := range c.index.items {
		if c.selects(it, named) {
			choice.take(it, Selected)
		}
	}
	// Age says nothing of what a plan holds, so it leaves newer plans alone.
	if c.Before.IsZero() {
		c.takeEqual(&choice)
		if err := c.takeRepeats(ctx, &choice); err != nil {
			return Choice{}, err
		}
		c.takeEqual(&choice)
	}
	// A set's digest and its hash of the input cover every step.
	for _, it := range choice.taken {
		if set := c.index.byID[it.set]; set != nil {
			choice.take(set, ItsSet)
		}
	}
	err := c.finish(&choice)
	return choice, err
}

func (c *Choice) take(it *item, why Why) {
	for next := []*item{it}; len(next) > 0; next, why = next[1:], SameWrite {
		if it := next[0]; c.why[it] == "" && len(it.events) > 0 {
			c.why[it], c.taken = why, append(c.taken, it)
			next = append(next, it.retries...)
		} else if why == Selected && c.why[it] != "" {
			c.why[it] = why
		}
	}
}

// takeEqual takes the plans that have the same input, or send the same file, as one that is taken.
func (c *chooser) takeEqual(choice *Choice) {
	asked, files := map[string]bool{}, map[ledger.File]bool{}
	for _, it := range choice.taken {
		asked[it.asked], files[it.file] = it.asked != "", it.file != ""
	}
	for _, it := range c.index.items {
		if asked[it.asked] {
			choice.take(it, SameWrite)
		} else if files[it.file] {
			choice.take(it, SameFile)
		}
	}
}

// finish refuses what is open, and counts the rest.
func (c *chooser) finish(choice *Choice) error {
	commands, files := map[ledger.ID]bool{}, map[ledger.File]bool{}
	for _, it := range c.index.items {
		taken := choice.why[it] != ""
		switch {
		case taken && it.state.Open():
			return ledger.StillOpen(it.id, it.state)
		case it.state.Open() && choice.why[c.index.byID[it.set]] != "":
			open := ledger.StillOpen(it.id, it.state)
			open.Message = "change set " + string(it.set) + " has not ended: " + open.Message
			return open
		case !taken:
			continue
		}
		if choice.Counts[it.kind]++; it.file != "" {
			files[it.file] = true
		}
		for _, id := range it.commands {
			commands[id] = id != ""
		}
	}
	// One command approves all the steps of a set. If another step kept its id, the hash of an erased
	// approval could confirm a guess at the digest, and so at the text.
	var shared []uint64
	for _, r := range c.index.reviews {
		if commands[r.command] {
			shared = append(shared, r.seq)
		}
	}
	choice.Events, choice.Files = spansOf(choice.taken, shared...), len(files)
	if len(choice.Events) > ledger.MaxErasureSpans {
		return ledger.Errorf(ledger.InputInvalid, "the events lie in %d separate ranges, and one erasure takes at most %d", len(choice.Events), ledger.MaxErasureSpans).
			WithNext(hint.EraseOlderFirst)
	}
	return nil
}
