package main

import (
	"math/rand/v2"
	"slices"
	"testing"
)

func TestEveryMutationStillApplies(t *testing.T) {
	for _, m := range mutants() {
		if _, err := m.source("../.."); err != nil {
			t.Error(err)
		}
		m.sound += " is gone"
		if _, err := m.source("../.."); err == nil {
			t.Errorf("%s applies to a source that lacks it", m.name)
		}
	}
}

func TestEveryOperationHasARecipe(t *testing.T) {
	if name, found := uncovered(); found {
		t.Error(name)
	}
}

func TestTheJudgeCanTellTasksApart(t *testing.T) {
	s := startSites(options{})
	defer s.close()
	seen := map[string]bool{}
	for _, task := range newTasks(s, recipes(), 1000, rand.New(rand.NewPCG(1, 0))) {
		for _, name := range []string{task.Key, task.Reason + " " + task.Operation + " " + task.Step} {
			if seen[name] {
				t.Errorf("two tasks are %q", name)
			}
			seen[name] = true
		}
	}
}

func TestASeedRepeatsItsSchedule(t *testing.T) {
	draw := func(seed uint64) (lines []string) {
		o, random := options{faults: 2}, rand.New(rand.NewPCG(seed, 0))
		s := startSites(o)
		defer s.close()
		tasks := newTasks(s, recipes(), 300, random)
		if _, err := schedule(tasks, o, new(soloLedger).faults(), random); err != nil {
			t.Fatal(err)
		}
		for _, task := range tasks {
			lines = append(lines, task.Operation+task.intent.Key+string(task.intent.Input)+string(task.fault))
		}
		return lines
	}
	if first := draw(1); !slices.Equal(first, draw(1)) || slices.Equal(first, draw(2)) {
		t.Error("the schedule does not follow from the seed alone")
	}
}
