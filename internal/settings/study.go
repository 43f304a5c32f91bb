package settings

import "regexp"

// DeclareCase adds the flag that chooses among the cases of studies.
func DeclareCase(s *Set, pattern **regexp.Regexp) {
	s.Var(one(pattern, "REGEX", regexp.Compile), "case", "run the cases that `REGEX` matches, also those that a study leaves out unless asked; . is all")
	s.mark(name, "case")
}
