package environ

import "testing"

func TestAPlaceIsItsFirstAlternativeThatIsAbsolute(t *testing.T) {
	env := Env{"HOME": "/h", "TOOL": "/t", "RELATIVE": "r", "TOOLPATH": "/a:/b", "XDG_DATA_HOME": "/d"}
	for place, want := range map[string]string{
		"$TOOL/x|~/y": "/t/x", "$UNSET/x|$RELATIVE|~/y": "/h/y", "$UNSET": "", "/etc/x": "/etc/x", "$TOOLPATH/x": "/a/x",
		"$XDG_CACHE_HOME/x": "/h/.cache/x", "$XDG_CONFIG_HOME": "/h/.config", "$XDG_DATA_HOME/x": "/d/x",
	} {
		if got := env.Place(place); got != want {
			t.Errorf("%s: got %q, want %q", place, got, want)
		}
	}
}
