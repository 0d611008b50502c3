package jira

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/planledger/planledger/connectors"
	"github.com/planledger/planledger/connectors/jira/internal/rest"
	"github.com/planledger/planledger/ledger/input"
)

const me = "me"

func personOf(u rest.User) meaning { return meaning{Name: cmp.Or(u.DisplayName, u.ID()), ID: u.ID()} }

// resolvePerson notes whom a name, an email, an id or "me" means.
func (s *scene) resolvePerson(ctx context.Context, field, typed string) error {
	sought := typed
	switch member, acted := connectors.MemberOf(ctx); {
	case !strings.EqualFold(typed, me):
	case acted && !s.checking():
		var err error
		if sought, err = member.Me(field + ": " + me); err != nil {
			return err
		}
	default:
		self, err := s.lookups.me.get(struct{}{}, func() (rest.User, error) { return s.client.Myself(ctx) })
		if err != nil {
			return err
		}
		// "Me" stays whoever planned, though another account applies.
		if sought = self.ID(); s.checking() {
			sought = s.recorded.Names[nameKey(field, typed)].ID
		}
		if sought == self.ID() {
			s.note(field, typed, personOf(self))
			return nil
		}
	}
	users, err := s.users(ctx, field, sought)
	if err != nil {
		return err
	}
	names := func(u rest.User) []string { return []string{u.DisplayName, u.ID(), u.Email} }
	user, problem := input.Match(field, sought, users, names)
	byID := slices.IndexFunc(users, func(u rest.User) bool { return u.ID() == sought })
	switch {
	case byID >= 0:
		user, problem = users[byID], nil
	case len(users) == 1 && users[0].Email == "" && strings.Contains(sought, "@") && !strings.Contains(users[0].DisplayName, "@"):
		// Jira finds a hidden email only by the whole of it, and then does not show it.
		user, problem = users[0], nil
	case len(users) == 0 && !s.checking():
		near, err := s.users(ctx, field, string([]rune(sought)[:min(2, len([]rune(sought)))]))
		if err != nil {
			return err
		}
		problem.Message += " among the active people that this account can see"
		for _, u := range near[:min(10, len(near))] {
			problem.Choices = append(problem.Choices, u.DisplayName)
		}
	}
	if s.matched(problem) {
		s.note(field, typed, personOf(user))
	}
	return nil
}

// users finds the active people who could be a field's value.
func (s *scene) users(ctx context.Context, field, text string) ([]rest.User, error) {
	project := ""
	if field == assigneeField {
		project = s.project()
	}
	return s.lookups.users.get([2]string{text, project}, func() ([]rest.User, error) {
		users, err := s.client.Users(ctx, text, project)
		return slices.DeleteFunc(users, func(u rest.User) bool { return !u.Active }), err
	})
}
