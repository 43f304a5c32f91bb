package settings

import (
	"slices"
	"strings"
	"testing"
)

func benchSet() *Set {
	s := NewSet("bench")
	NewBench(s)
	new(Run).Declare(s)
	s.PathVar(new(string), "out", "", "")
	s.Bool("json", false, "")
	return s
}

func loadSet() *Set {
	s := NewSet("load")
	NewLoad(s)
	return s
}

func httpSet() *Set {
	s := NewSet("http")
	NewHTTP(s)
	new(Run).Declare(s)
	return s
}

func give(s *Set, words ...string) error {
	if err := s.Parse(words); err != nil {
		return err
	}
	return s.Record(words)
}

func save(s *Set, words ...string) (string, error) {
	err := give(s, words...)
	return strings.Join(s.Saved(), " "), err
}

func TestANewFlagIsSafe(t *testing.T) {
	set := NewSet("future")
	set.StringArray("novelty", nil, "")
	got, _ := save(set, "--novelty", "fast", `--novelty={"a": "b"}`, "hunter22")
	if want := "future --novelty fast --novelty REDACTED REDACTED"; got != want {
		t.Errorf("got %s", got)
	}
}

func TestOrdinaryCommandsAreSavedAsGiven(t *testing.T) {
	for _, c := range []struct {
		set  *Set
		line string
	}{
		{benchSet(), "--base HEAD@{1} --bench Token/key=5 --by key --margin 2.5% --cpu 1,4 --gate --variant token=GOGC=400 ./auth -- -test.benchtime=1x"},
		{loadSet(), "-c 10 -d 1m30s -r 100..5000/s -m POST --key client.pem -k --fail-on p99>=20ms localhost:8080/a?b=c"},
		{httpSet(), "--server ./cmd/api --arg -port --arg {port} --prepare make --explain=false --ready /healthz /users"},
	} {
		if got, err := save(c.set, strings.Fields(c.line)...); err != nil || !slices.Equal(strings.Fields(got)[1:], strings.Fields(c.line)) {
			t.Errorf("%s became %s, %v", c.line, got, err)
		}
	}
}

func TestAFlagWithOneValueIsRefusedTwice(t *testing.T) {
	if _, err := save(loadSet(), "-c", "1", "--connections=2"); err == nil || !strings.Contains(err.Error(), "--connections") {
		t.Errorf("got %v", err)
	}
	if _, err := save(loadSet(), "-k", "-k", "-H", "a: b", "-H", "c: d"); err != nil {
		t.Error(err)
	}
}
