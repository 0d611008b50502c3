package spreadsheet

import "testing"

func TestTextTakesOffOnlyTheGuards(t *testing.T) {
	for _, text := range []string{"=1+1", "DEC-12", "2.10", "'=quoted", "a;=b\n- c", "'tis", "it's"} {
		if got := Text(Cell(text)); got != text {
			t.Errorf("%q comes back as %q", text, got)
		}
	}
	if got := Text("'Save' fails"); got != "'Save' fails" {
		t.Errorf("a quotation became %q", got)
	}
}
