package proc

import (
	"reflect"
	"slices"
	"testing"
	"testing/fstest"
)

func files(texts map[string]string) fstest.MapFS {
	root := fstest.MapFS{}
	for name, text := range texts {
		root[name] = &fstest.MapFile{Data: []byte(text + "\n")}
	}
	return root
}

func TestReadMachine(t *testing.T) {
	const cpu = "sys/devices/system/cpu/cpu"
	got := readMachine(files(map[string]string{
		cpu + "1/topology/thread_siblings_list":  "0-1",
		cpu + "1/cpu_capacity":                   "1024",
		cpu + "1/cpufreq/cpuinfo_max_freq":       "5000000",
		cpu + "12/topology/thread_siblings_list": "4,12",
	}), []int{1, 12, 13})
	want := Machine{Count: 3, CPUs: []CPU{{1, 0, 1024, 5000000}, {12, 4, 0, 0}, {13, 13, 0, 0}}}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v", got)
	}
}

func TestReadQuota(t *testing.T) {
	const (
		v2 = "30 20 0:26 / /cg rw shared:4 - cgroup2 cgroup2 rw"
		v1 = "31 20 0:27 /docker/x /cg/cpu rw - cgroup cgroup rw,cpu,cpuacct\n32 20 0:28 / /cg/set rw - cgroup cgroup rw,cpuset"
	)
	for name, c := range map[string]struct {
		groups, mounts string
		limits         map[string]string
		want           float64
	}{
		"no cgroups":            {"", "", map[string]string{}, 0},
		"no limit":              {"0::/a", v2, map[string]string{"cg/a/cpu.max": "max 100000"}, 0},
		"a container":           {"0::/", v2, map[string]string{"cg/cpu.max": "150000 100000"}, 1.5},
		"an ancestor":           {"0::/a/b/c", v2, map[string]string{"cg/a/b/c/cpu.max": "8 1", "cg/a/cpu.max": "2 1", "cg/z/cpu.max": "1 1"}, 2},
		"outside the namespace": {"0::/../a", v2, map[string]string{"cg/cpu.max": "2 1"}, 0},
		"version 1": {"3:cpuset:/\n2:cpu,cpuacct:/docker/x/y\n0::/", v1 + "\n" + v2, map[string]string{
			"cg/cpu/y/cpu.cfs_quota_us": "-1", "cg/cpu/y/cpu.cfs_period_us": "100000",
			"cg/cpu/cpu.cfs_quota_us": "300000", "cg/cpu/cpu.cfs_period_us": "100000",
		}, 3},
		"another's mount": {"2:cpu:/docker/xy", v1, map[string]string{"cg/cpu/cpu.cfs_quota_us": "1", "cg/cpu/cpu.cfs_period_us": "1"}, 0},
	} {
		c.limits["proc/self/cgroup"], c.limits["proc/self/mountinfo"] = c.groups, c.mounts
		if got := readQuota(files(c.limits)); got != c.want {
			t.Errorf("%s: got %g, want %g", name, got, c.want)
		}
	}
}

func TestFast(t *testing.T) {
	for name, c := range map[string]struct {
		cpus []CPU
		want []int
	}{
		"cannot pin":     {nil, nil},
		"favoured cores": {[]CPU{{0, 0, 0, 5000}, {1, 1, 0, 5300}}, []int{0, 1}},
		"by frequency":   {[]CPU{{0, 0, 1024, 3900}, {1, 1, 1024, 5000}, {2, 2, 1024, 5200}}, []int{1, 2}},
		"by capacity":    {[]CPU{{0, 0, 400, 2000}, {1, 1, 1024, 2000}}, []int{1}},
		"one is unknown": {[]CPU{{0, 0, 0, 0}, {1, 1, 0, 2000}}, []int{0, 1}},
	} {
		if got := (Machine{CPUs: c.cpus}).Fast(); !slices.Equal(got, c.want) {
			t.Errorf("%s: got %v, want %v", name, got, c.want)
		}
	}
}
