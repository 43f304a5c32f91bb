package result

// Server is what a server's debug pages showed during a load run.
type Server struct {
	// Heap is in bytes, and holds garbage too.
	Heap       Gauge `json:"heap"`
	Goroutines Gauge `json:"goroutines"`
	// Collections and Pause add up the garbage collections, and how long they stopped the server.
	Collections int64   `json:"collections"`
	Pause       float64 `json:"gc_pause"`
	// Restarts counts the times that its counters ran backwards.
	Restarts int `json:"restarts,omitempty"`
}

// Gauge sums up the readings of one quantity.
type Gauge struct {
	Readings int `json:"readings"`
	// Missed counts the readings that failed, and Problem is why the first did.
	Missed  int    `json:"missed,omitempty"`
	Problem string `json:"problem,omitempty"`
	// Last and Peak are nil without readings.
	Last *float64 `json:"last"`
	Peak *float64 `json:"peak"`
	// Growth is set if it kept growing. Unjudged says why that could not be told.
	Growth   *Growth `json:"growth,omitempty"`
	Unjudged string  `json:"unjudged,omitempty"`
}

// Growth is a rise in a gauge's low points: it was From at Since, and To at Until.
type Growth struct {
	From  float64 `json:"from"`
	To    float64 `json:"to"`
	Since float64 `json:"since"`
	Until float64 `json:"until"`
}

// ServerMoment is the server in one stretch of a run. What was not read then is nil.
type ServerMoment struct {
	// Heap and Goroutines are the highest readings, and HeapFloor the lowest that followed a collection.
	Heap       *float64 `json:"heap,omitempty"`
	HeapFloor  *float64 `json:"heap_floor,omitempty"`
	Goroutines *float64 `json:"goroutines,omitempty"`
	// Collections is their number a second.
	Collections *float64 `json:"collections,omitempty"`
}
