package settings

import (
	"cmp"
	"os"

	"github.com/twinlap/twinlap/internal/fleet"
	"github.com/twinlap/twinlap/internal/usage"
)

// DeclareLink adds the flags that "agent" and "load" share.
func DeclareLink(s *Set, link *fleet.Link) {
	s.StringVar(&link.URL, "nats", "", "the `URL` of the NATS server at which agents meet (default: $NATS_URL)")
	s.mark(urls, "nats")
	s.PathVar(&link.Credentials, "nats-creds", "", "sign in to NATS with this credentials `FILE`")
	s.PathVar(&link.CA, "nats-ca", "", "use TLS to NATS, and trust the certificates in this PEM `FILE`")
	s.PathVar(&link.Cert, "nats-cert", "", "client certificate for NATS, a PEM `FILE`")
	s.PathVar(&link.Key, "nats-key", "", "its private key, a PEM `FILE` (default: the --nats-cert file)")
}

// CompleteLink fills in the link's defaults and validates it. Call it once all flags are set.
func CompleteLink(link *fleet.Link, version string) error {
	link.Version = version
	if link.URL = cmp.Or(link.URL, os.Getenv("NATS_URL")); link.URL == "" {
		return usage.Errorf("agents meet at a NATS server: name it with --nats, as in --nats nats://localhost:4222")
	}
	return link.Check()
}
