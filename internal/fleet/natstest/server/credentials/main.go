// Credentials makes an operator, an account and a user. Its two arguments list the
// subjects that the user may publish and subscribe to. It prints, as JSON, the
// server's configuration and the user's credentials file.
package main

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"

	"github.com/nats-io/jwt/v2"
	"github.com/nats-io/nkeys"
)

func main() {
	operator, account, user := must(nkeys.CreateOperator()), must(nkeys.CreateAccount()), must(nkeys.CreateUser())
	accountKey := must(account.PublicKey())
	claims := jwt.NewUserClaims(must(user.PublicKey()))
	claims.Pub.Allow.Add(strings.Fields(os.Args[1])...)
	claims.Sub.Allow.Add(strings.Fields(os.Args[2])...)
	fmt.Printf("%s\n", must(json.Marshal(struct{ Config, File string }{
		Config: fmt.Sprintf("trusted_keys: [%q]\nresolver: MEMORY\nresolver_preload: {%s: %q}\n",
			must(operator.PublicKey()), accountKey, must(jwt.NewAccountClaims(accountKey).Encode(operator))),
		File: string(must(jwt.FormatUserConfig(must(claims.Encode(account)), must(user.Seed())))),
	})))
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
