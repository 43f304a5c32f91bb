# step prints a command and the time since the script began, and runs it.
step() {
	printf '\n== %s (at %d s)\n' "$*" "$SECONDS"
	"$@"
}

# Code that is compiled only to be checked takes half as long this way.
unoptimised='-gcflags=all=-N -l -dwarf=false'

# concurrent_packages lists those in which the race detector can find anything: the
# ones that start goroutines or hold locks.
concurrent_packages() {
	grep -rlE --include='*.go' --exclude='*_test.go' --exclude-dir=testdata '^\s*go [a-z]|\.(Try)?Go\(|http\.Server\b|Mutex\b' internal studies |
		xargs -n1 dirname | sort -u | while read -r folder; do
		[[ -e $folder/study.mod || -e $folder/go.mod ]] || echo "./$folder"
	done
}
