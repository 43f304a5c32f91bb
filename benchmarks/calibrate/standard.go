package main

// standardPass holds the number of trials behind each figure in docs/calibration.md.
// It is sized to end within 20 minutes on two cores.
var standardPass = map[key]int{
	{"unchanged", byTwinlap, quiet}: 50,
	{"unchanged", byTwinlap, noisy}: 50,

	{"work 5%", byTwinlap, quiet}:      7,
	{"work 5%", byTwinlap, noisy}:      3,
	{"work 5%", byInterleaved, quiet}:  2,
	{"work 5%", byInterleaved, noisy}:  1,
	{"churn 5%", byTwinlap, quiet}:     3,
	{"churn 5%", byInterleaved, quiet}: 1,

	{"http work 5%", byTwinlap, quiet}:   3,
	{"exec work 5%", byTwinlap, quiet}:   3,
	{"exec work 5%", byHyperfine, quiet}: 3,
}
