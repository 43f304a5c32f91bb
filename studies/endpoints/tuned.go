package main

import "context"

// selectNumbers looks up all the ids in one statement, and keeps their order and
// repeats. A missing id gives a NULL. The outer sub-select hides the array's
// length from the planner, which would otherwise plan short lists anew each time.
const selectNumbers = `
	SELECT ARRAY(
		SELECT (SELECT random_number FROM ` + table + ` WHERE id = wanted.id)
		FROM unnest((SELECT $1::integer[])) WITH ORDINALITY AS wanted (id, position)
		ORDER BY position)`

// tunedStore has PostgreSQL run one statement and send one row. TechEmpower's
// rules forbid that, but a real server has no reason to keep to them.
type tunedStore struct{ pgxStore }

func (s tunedStore) records(ctx context.Context, ids []int32) ([]record, error) {
	var numbers []int32 // scanning a NULL into it is an error
	if err := s.pool.QueryRow(ctx, selectNumbers, ids).Scan(&numbers); err != nil {
		return nil, err
	}
	records := make([]record, len(ids))
	for i, id := range ids {
		records[i] = record{id, numbers[i]}
	}
	return records, nil
}
