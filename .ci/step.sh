# step prints a command and the time since the script began, and runs it.
step() {
	printf '\n== %s (at %d s)\n' "$*" "$SECONDS"
	"$@"
}
