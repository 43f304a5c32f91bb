package proc

import (
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"
)

// readQuota finds the tightest CPU limit of this program's cgroup and of those
// above it, in CPUs. It is zero if there is none.
func readQuota(root fs.FS) (quota float64) {
	for _, dir := range cgroupDirs(root) {
		limit := readText(root, dir+"/cpu.max")
		if limit == "" { // version 1
			limit = readText(root, dir+"/cpu.cfs_quota_us") + " " + readText(root, dir+"/cpu.cfs_period_us")
		}
		var allowed, period float64
		// No limit is written "max" or -1.
		if _, err := fmt.Sscan(limit, &allowed, &period); err != nil || allowed <= 0 || period <= 0 {
			continue
		}
		if quota == 0 || allowed/period < quota {
			quota = allowed / period
		}
	}
	return quota
}

// cgroupDirs lists the folders of the cgroups that may limit this program's CPU.
func cgroupDirs(root fs.FS) (dirs []string) {
	hasCPU := func(list string) bool { return slices.Contains(strings.Split(list, ","), "cpu") }
	groups := map[string]string{} // by the type of their file system
	for line := range strings.SplitSeq(readText(root, "proc/self/cgroup"), "\n") {
		switch f := strings.SplitN(line, ":", 3); {
		case len(f) < 3:
		case f[1] == "":
			groups["cgroup2"] = f[2]
		case hasCPU(f[1]):
			groups["cgroup"] = f[2]
		}
	}
	unescape := strings.NewReplacer(`\040`, " ", `\134`, `\`).Replace
	for line := range strings.Lines(readText(root, "proc/self/mountinfo")) {
		before, after, _ := strings.Cut(line, " - ")
		mount, system := strings.Fields(before), strings.Fields(after)
		if len(mount) < 5 || len(system) < 3 {
			continue
		}
		group, ok := groups[system[0]]
		if !ok || system[0] == "cgroup" && !hasCPU(system[2]) {
			continue
		}
		// A container's mount shows only its own part of the hierarchy.
		below, ok := strings.CutPrefix(group+"/", strings.TrimSuffix(unescape(mount[3]), "/")+"/")
		if !ok {
			continue
		}
		for dir := path.Join(".", below); !strings.HasPrefix(dir+"/", "../"); dir = path.Join(dir, "..") {
			dirs = append(dirs, path.Join(".", unescape(mount[4]), dir))
		}
	}
	return dirs
}
