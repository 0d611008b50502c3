package userfile

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/planledger/planledger/ledger"
)

// Policy reads a policy. Beside what the ledger would refuse, it refuses a
// condition that could never match, since its rule would guard nothing. Further
// checks run on a policy that has no other fault.
func Policy(f File, drivers ledger.Drivers, further ...func(ledger.Policy) ledger.Problems) (ledger.Policy, error) {
	var policy ledger.Policy
	root, err := f.parse()
	if err != nil {
		return policy, err
	}
	if root == nil {
		return policy, ledger.Errorf(ledger.InputInvalid, "%s is empty", f.Name).
			WithHint("To go back to the default policy, set a file that holds {}.")
	}
	var d decoder
	d.decode(root, reflect.ValueOf(&policy).Elem(), "")
	if len(d.problems) == 0 {
		d.problems.Merge(policy.Validate())
		for i, rule := range policy.Rules {
			checkConditions(&d.problems, fmt.Sprintf("rules[%d].", i), rule, drivers)
		}
		for i, limit := range policy.Caps {
			checkConditions(&d.problems, fmt.Sprintf("caps[%d].", i), ledger.Rule{Actor: limit.Actor}, nil)
		}
		checkAutomation(&d.problems, policy.Automation)
		for _, check := range further {
			if len(d.problems) == 0 {
				d.problems = check(policy)
			}
		}
		for i, problem := range d.problems {
			d.problems[i].Line = d.lineOf(problem.Field)
		}
	}
	return policy, f.Refuse(d.problems, "Correct the policy, and run the command again.")
}

func checkAutomation(problems *ledger.Problems, accounts []string) {
	checkNames(problems, "automation", accounts, "")
	for i, account := range accounts {
		if strings.Contains(account, "*") {
			problems.Add(ledger.InputInvalid, fmt.Sprintf("automation[%d]", i), "takes no *: give each account's id or user name")
		}
	}
}

func checkConditions(problems *ledger.Problems, path string, rule ledger.Rule, drivers ledger.Drivers) {
	for _, site := range rule.Site {
		if why := whyNoSite(site, drivers); why != "" {
			problems.Add(ledger.InputInvalid, path+"site", "%.200q %s", site, why)
		}
	}
	operations := sitesOf(rule, drivers).OperationNames()
	ofSite := ""
	if len(rule.Site) > 0 {
		ofSite = " of the rule's site"
	}
	for _, name := range rule.Operation {
		if a, b, shared := sharers(name, drivers); shared && len(rule.Site) == 0 {
			problems.Add(ledger.InputInvalid, path+"operation",
				`%q is an operation of both %s and %s: give the rule a site, or site: "*" to mean both`, name, a, b)
		}
		if !slices.ContainsFunc(operations, ledger.Names{name}.Match) {
			*problems = append(*problems, ledger.Problem{
				Field: path + "operation", Message: fmt.Sprintf("%q matches no operation%s", name, ofSite), Choices: operations,
			})
		}
	}
	conditions := []struct {
		key   string
		names ledger.Names
	}{
		{"site", rule.Site}, {"project", rule.Project}, {"operation", rule.Operation},
		{"field", rule.Field}, {"status", rule.Status}, {"actor", rule.Actor},
	}
	if rule.Approvers != nil && len(rule.Approvers) == 0 {
		problems.Add(ledger.InputInvalid, path+"approvers", "is an empty list: leave it out to let every approver approve")
	}
	checkNames(problems, path+"approvers", rule.Approvers, "")
	for _, c := range conditions {
		if c.names != nil && len(c.names) == 0 {
			problems.Add(ledger.InputInvalid, path+c.key, "is an empty list: leave it out to match everything")
		}
		checkNames(problems, path+c.key, c.names, ", or put * in place of its comma")
	}
}

func checkNames(problems *ledger.Problems, path string, names []string, otherwise string) {
	if slices.Contains(names, "") {
		problems.Add(ledger.InputInvalid, path, "has an empty name")
	}
	if len(names) == 1 && strings.Contains(names[0], ",") {
		problems.Add(ledger.InputInvalid, path, "%q would be one name: write several as [a, b]%s", names[0], otherwise)
	}
}
