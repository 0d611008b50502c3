package ledger

import (
	"cmp"
	"slices"
	"strings"
)

// Driver describes one kind of remote service: its operations, and how to connect to a site that the user has set up.
type Driver struct {
	// Name is recorded in plans, such as "jira".
	Name       string
	Operations []Operation
	// Open returns the site's connector, without making a request. It may be called often, so wrap it in
	// sync.OnceValues. If no site is set up, its error has the code SetupRequired.
	Open func() (Connector, error)
	// Tokens, if set, lists the tokens that the connector signs in with, so that they can be kept out of plans and
	// errors. It is not needed for a token in a variable with a name like STATUS_TOKEN.
	Tokens func() []string

	// Site is the user's name for the site. Named is false for the driver's default site.
	Site  string
	Named bool
	// URL is the site's base URL as it is set up, or "". It is known without a token.
	URL string
	// Declaration holds everything else about the driver. Package connectors fills it in.
	Declaration Declaration
}

// Declaration holds a driver's reads, settings and so on. The ledger only carries it for package commands.
type Declaration interface{ Declares() (driver string) }

// Operation describes one kind of write. Flags, help, MCP schemas and the
// reference docs all come from it.
type Operation struct {
	// Name is the operation's name, such as "comment.add". Another driver may use the same name.
	Name    string
	Summary string
	// Keyed is true if the operation takes its target from [Intent.Key].
	Keyed  bool
	Params []Param
	// Custom is true when the input may also hold custom fields, by name or id.
	Custom bool
}

// Param is one key of an operation's input.
type Param struct {
	Name     string
	Doc      string
	Type     ParamType
	Required bool
	Nullable bool
	// Numeric lets a string parameter, such as an id, also be given as a number.
	Numeric bool
	// File marks a string that names a file. Planning takes the file, and puts its [File] in the string's place.
	File bool
	// Params are an object's known keys.
	Params []Param
}

// ParamType is the JSON shape of a parameter.
type ParamType string

// The parameter types.
const (
	StringParam ParamType = "string"
	NumberParam ParamType = "number"
	BoolParam   ParamType = "boolean"
	// ListParam is a list of strings.
	ListParam ParamType = "list"
	// EditParam is either a list of strings, which replaces the old list, or {"add":[],"remove":[]}.
	EditParam   ParamType = "list or edit"
	ObjectParam ParamType = "object"
)

// Drivers has an entry for each site. A driver's default site is listed even if it is not set up.
type Drivers []Driver

// Operation finds one of the driver's operations, by its name in any letter case.
func (d Driver) Operation(name string) (op Operation, found bool) {
	at := slices.IndexFunc(d.Operations, func(op Operation) bool { return strings.EqualFold(op.Name, name) })
	if at < 0 {
		return op, false
	}
	return d.Operations[at], true
}

// OperationNames lists the names of all the drivers' operations, each once.
func (ds Drivers) OperationNames() (names []string) {
	for _, d := range ds {
		for _, op := range d.Operations {
			if !slices.Contains(names, op.Name) {
				names = append(names, op.Name)
			}
		}
	}
	return names
}

// Having lists the sites whose driver has an operation. It fails if there is none.
func (ds Drivers) Having(operation string) (Drivers, error) {
	having := ds.where(func(d Driver) bool {
		_, found := d.Operation(operation)
		return found
	})
	if len(having) == 0 {
		return nil, Errorf(OperationNotAllowed, "there is no operation %q", operation).
			WithHint("Use one of: %s.", strings.Join(ds.OperationNames(), ", "))
	}
	return having, nil
}

// Operation finds an operation and its driver. It fails if several drivers have one of that name.
func (ds Drivers) Operation(name string) (Driver, Operation, error) {
	d, err := ds.driverOf(Step{Intent: Intent{Operation: name}})
	op, _ := d.Operation(name)
	return d, op, err
}

// For opens the connector that may apply p. A plan made for another site is
// refused, so that it can never be sent with this site's token.
func (ds Drivers) For(p *Plan) (Connector, error) {
	sites := ds.where(func(d Driver) bool { return d.Name == p.Connector })
	if len(sites) == 0 {
		return nil, Errorf(OperationNotAllowed, "this program has no connector %q", p.Connector).
			WithHint("Use the program that made the plan.")
	}
	// Opening a site may ask the keychain, so if some sites have the plan's URL, open only those.
	if len(sites) > 1 {
		if same := sites.where(func(d Driver) bool { return SameSite(d.URL, p.Site) }); len(same) > 0 {
			sites = same
		}
	}
	var others []string
	for _, d := range sites {
		switch c, err := d.Open(); {
		case err == nil && c.Site() == p.Site:
			return c, nil
		case err == nil:
			others = append(others, c.Site())
		case len(sites) == 1:
			return nil, err
		case d.URL != "":
			others = append(others, d.URL)
		}
	}
	return nil, Errorf(ScopeViolation, "the plan is for %s, but this process is set up for %s",
		p.Site, cmp.Or(strings.Join(others, " and "), "no site")).WithHint("Run the command where %s is set up.", p.Site)
}
