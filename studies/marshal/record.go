// Package marshal asks how to turn a batch of records into JSON, one byte slice
// for each: serially, with goroutines fed by a channel, or with a worker pool.
package marshal

// Record is about 1 kB as JSON.
type Record struct {
	ID            string   `json:"id"`
	Index         int      `json:"index"`
	GUID          string   `json:"guid"`
	Active        bool     `json:"active"`
	Balance       string   `json:"balance"`
	Picture       string   `json:"picture"`
	Age           int      `json:"age"`
	EyeColor      string   `json:"eyeColor"`
	Name          string   `json:"name"`
	Gender        string   `json:"gender"`
	Company       string   `json:"company"`
	Email         string   `json:"email"`
	Phone         string   `json:"phone"`
	Address       string   `json:"address"`
	About         string   `json:"about"`
	Registered    string   `json:"registered"`
	Latitude      float64  `json:"latitude"`
	Longitude     float64  `json:"longitude"`
	Tags          []string `json:"tags"`
	Friends       []Friend `json:"friends"`
	Greeting      string   `json:"greeting"`
	FavoriteFruit string   `json:"favoriteFruit"`
}

// Friend is a nested object of a Record.
type Friend struct {
	ID   int    `json:"id"`
	Name string `json:"name"`
}
