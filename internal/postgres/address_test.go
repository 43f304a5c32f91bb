package postgres

import (
	"cmp"
	"testing"
)

func TestReaddress(t *testing.T) {
	for _, c := range []struct{ address, full, public string }{
		{"postgres://me:p%40w@h:1/shop?sslmode=require", "postgres://me:p%40w@h:1/new?sslmode=require", "postgres://me@h:1/new?sslmode=require"},
		{"postgresql://a:1,b:2", "postgresql://a:1,b:2/new", ""},
		{"postgres://h?user=me@corp&db%6eame=shop&password=pw", "postgres://h/new?user=me@corp&password=pw", "postgres://h/new?user=me@corp"},
		{"postgres:///shop?host=/run/pg", "postgres:///new?host=/run/pg", ""},
		{`host=h dbname = 'my shop' password='a \' dbname=b://' user=me`, `dbname=new host=h password='a \' dbname=b://' user=me`, "dbname=new host=h user=me"},
		{"database=shop password=", "dbname=new password=", "dbname=new"},
	} {
		if got := readdress(c.address, "new", true); got != c.full {
			t.Errorf("%s: got %s", c.address, got)
		}
		if got := readdress(c.address, "new", false); got != cmp.Or(c.public, c.full) {
			t.Errorf("%s without passwords: got %s", c.address, got)
		}
	}
}
