package main

import "strconv"

// User is what the functions under study return.
type User struct {
	FirstName string
	LastName  string
	Email     string
	Phone     string
	Address   string
	Birthday  int64 // Unix time
}

// newUser makes all five strings afresh, as scanning a database row would. It
// avoids fmt, whose cost would hide the difference between the variants.
func newUser(id int) User {
	n := strconv.Itoa(id)
	return User{
		FirstName: "First" + n,
		LastName:  "Last" + n,
		Email:     "user" + n + "@example.com",
		Phone:     "+1-555-01" + n,
		Address:   n + " Mill Lane",
		Birthday:  birthday(id),
	}
}

// birthday spreads users a day apart from 1 January 1990.
func birthday(id int) int64 {
	return 631_152_000 + int64(id)*86_400
}

// values allocates one array that holds the users themselves.
func values(count int) []User {
	users := make([]User, count)
	for i := range users {
		users[i] = newUser(i)
	}
	return users
}

// pointers allocates the same array, and a second one that points into it.
func pointers(count int) []*User {
	backing := values(count)
	users := make([]*User, count)
	for i := range users {
		users[i] = &backing[i]
	}
	return users
}

// separate allocates each user apart, as most code that returns []*T does.
func separate(count int) []*User {
	users := make([]*User, count)
	for i := range users {
		users[i] = new(newUser(i))
	}
	return users
}
