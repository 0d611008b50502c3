package app

import "github.com/planledger/planledger/commands/internal/rules"

// policyFacts lists what each operation can show to policy, and the projects that are bound by their keys.
func (s *Sites) policyFacts() (writes []rules.Write, bound []string) {
	for _, one := range s.all {
		if one.ProjectKeys != nil {
			bound = append(bound, one.ProjectKeys()...)
		}
		if one.Named {
			continue
		}
		for _, op := range one.Driver.Operations {
			w := rules.Write{Operation: op.Name, Unknown: one.Driver.PolicyFields == nil, ByKey: one.ProjectKeys != nil}
			if !w.Unknown {
				w.Fields, w.Custom = one.Driver.PolicyFields(op.Name)
				w.Unlistable = one.Driver.Unlistable
			}
			writes = append(writes, w)
		}
	}
	return writes, bound
}
