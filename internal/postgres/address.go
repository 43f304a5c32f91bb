package postgres

import (
	"net/url"
	"regexp"
	"slices"
	"strings"
)

// keyValue is one setting of a connection string that is not a URL.
var keyValue = regexp.MustCompile(`(?s)([^\s=]+)\s*=\s*('(?:\\.|[^'\\])*'|(?:\\.|[^\s\\])*)`)

// readdress points a connection string at another database, and leaves the rest as
// it was written, but for the passwords unless they are to be kept.
func readdress(address, database string, keepPasswords bool) string {
	drop := func(key string) bool {
		return key == "dbname" || key == "database" || !keepPasswords && (key == "password" || key == "sslpassword")
	}
	scheme, rest, _ := strings.Cut(address, "://")
	if scheme != "postgres" && scheme != "postgresql" {
		settings := []string{"dbname=" + database}
		for _, match := range keyValue.FindAllStringSubmatch(address, -1) {
			if !drop(match[1]) {
				settings = append(settings, match[0])
			}
		}
		return strings.Join(settings, " ")
	}

	// Package url refuses some of what PostgreSQL allows, such as a list of hosts.
	authority, _, _ := strings.Cut(rest, "/")
	if query := strings.IndexByte(authority, '?'); query >= 0 && strings.Contains(authority[query:], "=") {
		authority = authority[:query]
	}
	user := authority[:strings.LastIndexByte(authority, '@')+1]
	location, query, _ := strings.Cut(rest[len(user):], "?")
	hosts, _, _ := strings.Cut(location, "/")
	if name, _, hasPassword := strings.Cut(user, ":"); hasPassword && !keepPasswords {
		user = name + "@"
	}
	parameters := slices.DeleteFunc(strings.Split(query, "&"), func(pair string) bool {
		key, _, _ := strings.Cut(pair, "=")
		key, _ = url.QueryUnescape(key) // the address has been parsed before
		return pair == "" || drop(key)
	})
	address = scheme + "://" + user + hosts + "/" + database
	if len(parameters) > 0 {
		address += "?" + strings.Join(parameters, "&")
	}
	return address
}
