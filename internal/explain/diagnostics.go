package explain

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/url"
	"slices"
	"strings"
)

// The compiler's codes, of which readDiagnostics folds the synonyms.
const (
	escapes          = "escape"
	checksBounds     = "isInBounds"
	canInline        = "canInlineFunction"
	cannotInline     = "cannotInlineFunction"
	cannotInlineCall = "cannotInlineCall"
)

var codes = []string{escapes, checksBounds, canInline, cannotInline, cannotInlineCall}

// decision is one diagnostic. If its code was inlined, outer is the call in the
// function that holds it; otherwise outer and inner are the same.
type decision struct {
	code, message string
	outer, inner  position
	// flow is the way by which a value escapes.
	flow []position
}

type lspRange struct{ Start struct{ Line int } }

// diagnostic is a record of cmd/compile/internal/logopt, version 0. The first of
// each file has only File. Unlike in LSP, lines count from 1.
type diagnostic struct {
	File, Code, Message string
	Range               lspRange
	RelatedInformation  []struct {
		Message  string
		Location struct {
			URI   string
			Range lspRange
		}
	}
}

func readDiagnostics(code Code, files [][]byte) ([]decision, error) {
	var decisions []decision
	for _, data := range files {
		name := ""
		for records := json.NewDecoder(bytes.NewReader(data)); records.More(); {
			var d diagnostic
			if err := records.Decode(&d); err != nil {
				return nil, fmt.Errorf("read the compiler's diagnostics: %w", err)
			}
			switch d.Code {
			case "":
				name = code.Name(d.File)
			case "escapes":
				d.Code = escapes
			case "isSliceInBounds":
				d.Code = checksBounds
			}
			// An escape comes once more without a message.
			if name != "" && slices.Contains(codes, d.Code) && (d.Code != escapes || d.Message != "") {
				decisions = append(decisions, d.decision(code, name))
			}
		}
	}
	return decisions, nil
}

func (d diagnostic) decision(code Code, name string) decision {
	at := position{name, d.Range.Start.Line}
	made := decision{code: d.Code, message: strings.TrimSuffix(d.Message, " escapes to heap"), outer: at, inner: at}
	// The inlined calls come first, the innermost last, and then any explanation.
	inlined := true
	for _, related := range d.RelatedInformation {
		inlined = inlined && related.Message == "inlineLoc"
		uri, err := url.Parse(related.Location.URI)
		if err != nil {
			continue
		}
		// A path that does not start with a slash, as on Windows, is read as a host and a path.
		switch at := (position{code.Name(uri.Host + uri.Path), related.Location.Range.Start.Line}); {
		case at.file == "":
		case inlined:
			made.inner = at
		default:
			made.flow = append(made.flow, at)
		}
	}
	return made
}
