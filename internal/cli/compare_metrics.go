package cli

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/twinlap/twinlap/internal/study"
)

// metricsFlag gathers --metric. It is a pflag.SliceValue, which lets it be repeated.
type metricsFlag []study.Metric

func (*metricsFlag) Type() string     { return "UNIT[=MARGIN]" }
func (m *metricsFlag) String() string { return strings.Join(m.GetSlice(), ",") }

func (m *metricsFlag) Set(text string) error {
	unit, margin, hasMargin := strings.Cut(text, "=")
	metric := study.Metric{Unit: study.Unit(strings.TrimSpace(unit))}
	switch {
	case metric.Unit == "":
		return errors.New("name a unit, as in allocs/op or B/op=5%")
	case slices.ContainsFunc(*m, func(other study.Metric) bool { return other.Unit == metric.Unit }):
		return fmt.Errorf("%s is given twice; drop one of them", metric.Unit)
	case hasMargin:
		value, err := study.ParseMargin(margin)
		number, isPercent := strings.CutSuffix(strings.TrimSpace(margin), "%")
		if percent, bad := strconv.ParseFloat(number, 64); err != nil && (!isPercent || bad != nil || percent != 0) {
			return err
		}
		metric.Margin = &value
	}
	*m = append(*m, metric)
	return nil
}

func (m *metricsFlag) Append(text string) error { return m.Set(text) }

func (m *metricsFlag) Replace(texts []string) error {
	*m = nil
	for _, text := range texts {
		if err := m.Set(text); err != nil {
			return err
		}
	}
	return nil
}

func (m *metricsFlag) GetSlice() (texts []string) {
	for _, metric := range *m {
		text := metric.Unit
		if metric.Margin != nil {
			text += fmt.Sprintf("=%.6g%%", *metric.Margin*100)
		}
		texts = append(texts, text)
	}
	return texts
}
