package world

import "testing"

func TestAWorldSurvivesItsTextForm(t *testing.T) {
	parsed, err := Parse(Current().String())
	if err != nil || parsed != Current() || Obstacle(parsed) != "" {
		t.Fatalf("got %v, %v; want %v", parsed, err, Current())
	}
}

func FuzzParse(f *testing.F) {
	f.Add(Current().String())
	f.Add("%,")
	f.Fuzz(func(t *testing.T, line string) {
		if first, err := Parse(line); err == nil {
			if second, err := Parse(first.String()); err != nil || first != second {
				t.Fatalf("%v came back as %v, %v", first, second, err)
			}
		}
	})
}

func TestOnlyLimitsThatCannotBeGivenAreAnObstacle(t *testing.T) {
	ours := Limits{Files: Limit{1024, 1 << 19}, Resources: [6]Limit{{10, 100}}}
	for wanted, can := range map[Limits]bool{
		{Umask: 0o77}:                     true,
		{Files: Limit{1 << 20, 1 << 20}}:  true,
		{Resources: [6]Limit{{100, 100}}}: true,
		{Resources: [6]Limit{{10, 101}}}:  false,
		{Resources: [6]Limit{{}, {0, 1}}}: false,
	} {
		if ours.canGive(wanted) != can {
			t.Errorf("%v: want %v", wanted, can)
		}
	}
}
