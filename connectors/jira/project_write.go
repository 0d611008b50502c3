package jira

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/planledger/planledger/connectors/jira/internal/rest"
	"github.com/planledger/planledger/ledger"
)

const (
	stateField     = "state"
	nameField      = "name"
	startDateField = "startDate"
)

// projectWrite is a write to a version or a sprint, and to no issue. It takes no key. Its one target is the project or
// the board, so that such writes take turns, and keep their order in a change set. Jira has no place for a marker on
// either, so a lost reply is settled by state.
type projectWrite interface {
	write
	// wanted is the item as the write leaves it, with only the values that the write sets. It is pure.
	wanted(*draft) item
	// look reads the item as it is now. One that does not exist has no id.
	look(context.Context, *scene) (item, error)
	// answered reads the item in the reply to the write.
	answered(reply ledger.JSON) item
	// page is where a person sees the item.
	page(*draft) string
}

// item is a version or a sprint.
type item struct {
	id, name string
	values   map[string]string
}

// label is the name that a plan's values have for a value of the item. Items share their target, so it names the item.
func (it item) label(field string) string { return field + " of " + it.name }

// given drops the values that an input leaves out.
func (it item) given() item {
	maps.DeleteFunc(it.values, func(_, value string) bool { return value == "" })
	return it
}

// in gives what another reading of the item has for each of its values.
func (it item) in(other item) ledger.Values {
	values := ledger.Values{}
	for field := range it.values {
		if values[it.label(field)] = null(); other.values[field] != "" {
			values[it.label(field)] = quoted(other.values[field])
		}
	}
	return values
}

// inProject gives a [projectWrite] the methods that are the same for all.
type inProject struct{}

func (inProject) needs() needs { return needs{} }

func (inProject) before(ctx context.Context, s *scene) (ledger.Values, error) {
	w := s.write.(projectWrite)
	now, err := w.look(ctx, s)
	return w.wanted(s.draft).in(now), err
}

func (inProject) verify(ctx context.Context, s *scene, reply ledger.JSON) ledger.Receipt {
	w := s.write.(projectWrite)
	now, wanted := w.answered(reply), w.wanted(s.draft)
	var err error
	if s.proven = rest.IsID(now.id) && now.name == wanted.name; !s.proven {
		now, err = w.look(ctx, s)
	}
	return s.itemReceipt(w, now, err)
}

func (inProject) trace(ctx context.Context, s *scene) (trace, error) {
	w := s.write.(projectWrite)
	now, err := w.look(ctx, s)
	if err := rest.UnlessNotFound(err); err != nil {
		return trace{}, err
	}
	r := s.itemReceipt(w, now, nil)
	otherwise := w.wanted(s.draft).name + " is not there."
	if now.id != "" {
		otherwise = now.name + " is not as planned: " + ledger.DescribeChanges(r.Differences) + "."
	}
	return byState(r, r.Verified, otherwise)
}

func (s *scene) itemReceipt(w projectWrite, now item, err error) ledger.Receipt {
	r := s.verifyState(w.wanted(s.draft).in(now), err)
	r.RemoteID, r.URL = now.id, w.page(s.draft)
	return r
}

// describeItem fills in the request, the preview and the facts. kind is the field that a policy's rules name.
func (d *draft) describeItem(kind, summary string, request ledger.Request) {
	if e, can := d.write.(expander); can && e.expands() {
		d.Add(ledger.PlanTampered, "", "the plan's input stands for a change set, and not for one write")
	}
	wanted := d.write.(projectWrite).wanted(d)
	d.Request, d.Preview.Summary, d.Preview.After = request, summary, wanted.in(wanted)
	d.Facts.Fields, d.Facts.Replaces = []string{kind}, slices.Sorted(maps.Keys(d.Preview.After))
}

// refuseTaken stops a create whose name an item already has. One that is just as planned leaves nothing to do.
func (s *scene) refuseTaken(kind string, there item) {
	wanted := s.write.(projectWrite).wanted(s.draft)
	if changes := ledger.Differences(wanted.in(wanted), wanted.in(there)); len(changes) > 0 {
		s.refuse(nameField, "%s %s already exists, and differs: %s", kind, there.name, ledger.DescribeChanges(changes))
	} else {
		s.idle = kind + " " + there.name + " already exists"
	}
}

// fitsProject refuses a basis that planning a [projectWrite] could not have given.
func (d *draft) fitsProject() error {
	malformed := func(project string) bool { return !rest.IsProjectKey(project) }
	if len(d.Targets) != 1 || len(d.notes.Projects) == 0 || slices.ContainsFunc(d.notes.Projects, malformed) {
		return forged("the plan's targets are not those of its input")
	}
	return nil
}

// checkItem is [Connector.Check] for a [projectWrite]. The item is read last.
func (s *scene) checkItem(ctx context.Context) (seen ledger.Observation, err error) {
	for _, project := range s.notes.Projects {
		if err := s.connector.inScope(project); err != nil {
			return seen, err
		}
	}
	if len(s.Problems) > 0 {
		return seen, s.refusal()
	}
	if seen.Stale, err = s.stale(ctx); err != nil {
		return seen, err
	}
	if s.memo.Before, err = s.write.before(ctx, s); rest.UnlessNotFound(err) != nil {
		return seen, err
	}
	seen.Before, seen.Memo, seen.ReadAt = s.memo.Before, ledger.MustJSON(s.memo), time.Now()
	if overtaken(s.attempt.Plan, seen) {
		seen.Stale = nil
	}
	seen.Account, err = s.client.Account(ctx)
	return seen, err
}

// line trims a text of one line, and refuses one that is longer than Jira takes.
func (p *parser) line(field string, typed *string, most int) {
	if p.name(field, typed); len([]rune(*typed)) > most {
		p.refuse(field, "has %d characters, and Jira takes at most %d", len([]rune(*typed)), most)
	} else if *typed != "" {
		p.fits(setTo(field, *typed), meaning{Kind: lineKind})
	}
}
