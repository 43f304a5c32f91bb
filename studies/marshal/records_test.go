package marshal

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"time"
)

var vocabulary = strings.Fields(`amber anchor basket bridge candle canyon cedar copper delta ember
	fable garden harbor island juniper kettle lantern meadow nickel orchard pebble quarry river
	saddle timber umber valley willow yarrow zephyr`)

// newRecords makes the same records every time.
func newRecords(count int) []Record {
	rng := rand.New(rand.NewPCG(1, 2))
	word := func() string { return vocabulary[rng.IntN(len(vocabulary))] }
	name := func() string { return word() + " " + word() }

	records := make([]Record, count)
	for i := range records {
		// Free text has line breaks and quotes, so that encoders have something to escape.
		var about strings.Builder
		for about.Len() < 600 {
			fmt.Fprintf(&about, "The %s by the %s is near the %s, past the %s and the %s, and is called %q.\n",
				name(), name(), name(), name(), name(), word())
		}
		records[i] = Record{
			ID:            fmt.Sprintf("%016x%08x", rng.Uint64(), rng.Uint32()),
			Index:         i,
			GUID:          fmt.Sprintf("%08x-0000-4000-8000-%012x", rng.Uint32(), rng.Uint64()>>16),
			Active:        rng.IntN(2) == 0,
			Balance:       fmt.Sprintf("$%.2f", 4000*rng.Float64()),
			Picture:       "https://example.com/pictures/" + word(),
			Age:           18 + rng.IntN(60),
			EyeColor:      word(),
			Name:          name(),
			Gender:        word(),
			Company:       strings.ToUpper(word()),
			Email:         word() + "@example.com",
			Phone:         fmt.Sprintf("+1 (%d) 555-01%02d", 200+rng.IntN(800), rng.IntN(100)),
			Address:       fmt.Sprintf("%d %s street, %s", 1+rng.IntN(999), word(), name()),
			About:         about.String()[:100+rng.IntN(501)],
			Registered:    time.Unix(1_400_000_000+rng.Int64N(300_000_000), 0).UTC().Format(time.RFC3339),
			Latitude:      float64(rng.IntN(180e6)-90e6) / 1e6,
			Longitude:     float64(rng.IntN(360e6)-180e6) / 1e6,
			Tags:          []string{word(), word(), word(), word(), word(), word(), word()},
			Friends:       []Friend{{0, name()}, {1, name()}, {2, name()}},
			Greeting:      fmt.Sprintf("Hello, %s! You have %d unread messages.", name(), rng.IntN(10)),
			FavoriteFruit: word(),
		}
	}
	return records
}
