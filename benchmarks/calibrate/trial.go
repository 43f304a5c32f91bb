package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"slices"

	"github.com/twinlap/twinlap/internal/result"
)

// key names a series of trials.
type key struct{ Case, Method, Noise string }

// trial is one answer to one known question.
type trial struct {
	key
	Truth   float64
	Verdict result.Verdict
	// Interval has no bounds for a method that gives none.
	result.Interval
	// Seconds is what the user waits; Measuring leaves out building.
	Seconds   float64
	Measuring float64 `json:",omitempty"`
	// Baseline is the baseline's own value of the metric.
	Baseline float64 `json:",omitempty"`
	// Pairs holds ln(variant/baseline) for each pair of alternating plain runs.
	Pairs []float64 `json:",omitempty"`

	// These help to find out why a trial went wrong.
	Rounds                int    `json:",omitempty"`
	Subject, Mode, Reason string `json:",omitempty"`
}

func (t trial) bounded() bool { return t.Low != nil && t.High != nil }

// holds allows for rounding, since the interval of an exact count has no width.
func (t trial) holds() bool {
	const rounding = 1e-9
	return t.bounded() && *t.Low-rounding <= t.Truth && t.Truth <= *t.High+rounding
}

// halfWidth is on the scale of logarithms, and infinite without bounds.
func (t trial) halfWidth() float64 {
	if !t.bounded() {
		return math.Inf(1)
	}
	return (math.Log1p(*t.High) - math.Log1p(*t.Low)) / 2
}

// wrong is a false alarm where nothing changed, and a miss where something did.
func (t trial) wrong() bool {
	if t.Truth == 0 {
		return t.Verdict == result.Faster || t.Verdict == result.Slower
	}
	return t.Verdict != result.Slower
}

func (t trial) summary() string {
	text := string(t.Verdict)
	if t.Change != nil {
		text += " " + change(*t.Change)
	}
	if t.bounded() {
		text += fmt.Sprintf(" (%s to %s)", change(*t.Low), change(*t.High))
	}
	if t.Rounds > 0 {
		text += fmt.Sprintf(", %d rounds of %s, %s,", t.Rounds, t.Subject, t.Mode)
	}
	return fmt.Sprintf("%s in %.1f s", text, t.Seconds)
}

type trials []trial

func (ts trials) where(keep func(trial) bool) trials {
	return slices.DeleteFunc(slices.Clone(ts), func(t trial) bool { return !keep(t) })
}

func (ts trials) of(k key) trials { return ts.where(func(t trial) bool { return t.key == k }) }

// trialLog holds trials, and adds each to a file of JSON lines if it has one.
type trialLog struct {
	file   string
	trials trials
}

func openLog(file string) (*trialLog, error) {
	log := &trialLog{file: file}
	data, err := os.ReadFile(file)
	if errors.Is(err, fs.ErrNotExist) {
		return log, nil
	}
	for lines := json.NewDecoder(bytes.NewReader(data)); err == nil && lines.More(); {
		var t trial
		err = lines.Decode(&t)
		log.trials = append(log.trials, t)
	}
	if err != nil {
		return nil, fmt.Errorf("read %s: %w", file, err)
	}
	return log, nil
}

func (log *trialLog) add(t trial) error {
	log.trials = append(log.trials, t)
	if log.file == "" {
		return nil
	}
	file, err := os.OpenFile(log.file, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	return errors.Join(json.NewEncoder(file).Encode(t), file.Close())
}
