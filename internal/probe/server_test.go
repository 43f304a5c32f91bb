package probe

import (
	"context"
	"errors"
	"os/exec"
	"testing"
)

func TestALateAnswerIsNotTakenForTheNext(t *testing.T) {
	s, err := AttachServer(&exec.Cmd{})
	if err != nil {
		t.Fatal(err)
	}
	defer s.Close()
	interrupted, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := s.Ports(interrupted); !errors.Is(err, context.Canceled) {
		t.Fatalf("an interrupted question gave %v", err)
	}
	if _, err := s.childEnds[1].WriteString(`{"Value":[1]} {"Value":[2]}`); err != nil {
		t.Fatal(err)
	}
	if ports, err := s.Ports(t.Context()); !errors.Is(err, context.Canceled) {
		t.Errorf("the next question gave %v, %v", ports, err)
	}
}
