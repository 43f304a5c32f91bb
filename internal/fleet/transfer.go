package fleet

import (
	"bytes"
	"encoding/json"
	"time"
)

// A plan travels in pieces, one at a time. Orders queue behind it on the same
// connection, so a piece that took as long as a lease would end that lease.
const (
	smallestPiece = 16 << 10
	// Pieces grow while they arrive within briskPiece, and shrink when they take twice as long.
	briskPiece = leaseLength / 8
	// headRoom is more than a piece's first line.
	headRoom = 100
)

// pieceHead is the first line of a piece. Length is that of the whole plan.
type pieceHead struct {
	Run    int `json:"run"`
	Offset int `json:"offset"`
	Length int `json:"length"`
}

// planSender is the coordinator's end.
type planSender struct {
	whole []byte
	// whole[offset:sent] is the piece on its way. tries counts its sendings, and sentAt is the latest.
	offset, sent, tries int
	sentAt              time.Time
}

// sendPlan sends the next piece once all members have the last, or else that one
// again if it seems to have gone astray.
func (c *Coordinator) sendPlan() {
	p := &c.plan
	if p.whole == nil || c.stopping || c.all(func(m *member) bool { return m.phase > unassigned })() {
		return
	}
	arrived := c.all(func(m *member) bool { return m.phase > unassigned || m.planned >= p.sent })()
	switch size, took := p.sent-p.offset, time.Since(p.sentAt); {
	case arrived && p.sent < len(p.whole):
		if took < briskPiece {
			size *= 2
		} else if took > 2*briskPiece {
			size /= 2
		}
		size = min(max(size, smallestPiece), int(c.nc.MaxPayload())-headRoom)
		p.offset, p.sent, p.tries = p.sent, min(p.sent+size, len(p.whole)), 0
	case took < leaseLength/2:
		return
	}
	head, _ := json.Marshal(pieceHead{Run: c.run, Offset: p.offset, Length: len(p.whole)})          // numbers always encode
	_ = c.nc.Publish(planSubject(c.lease), append(append(head, '\n'), p.whole[p.offset:p.sent]...)) // if it is lost, it is sent again
	p.sentAt, p.tries = time.Now(), p.tries+1
}

// planReceiver is an agent's end.
type planReceiver struct {
	run  int
	data []byte
}

// take ignores a piece that is not the next, and reports whether the plan is whole.
func (r *planReceiver) take(message []byte) bool {
	line, data, _ := bytes.Cut(message, []byte("\n"))
	var head pieceHead
	if json.Unmarshal(line, &head) != nil || head.Run < r.run || head.Length > maxPlan {
		return false
	}
	if head.Run > r.run {
		*r = planReceiver{run: head.Run}
	}
	if head.Offset == len(r.data) && head.Offset+len(data) <= head.Length {
		r.data = append(r.data, data...)
	}
	return len(r.data) == head.Length
}
