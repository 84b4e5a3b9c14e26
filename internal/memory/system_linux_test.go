package memory

import (
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
)

func TestHeadroom(t *testing.T) {
	const (
		meminfo = "MemTotal:  4000 kB\nMemFree:  10 kB\nMemAvailable:    1000 kB\n"
		mountV2 = "22 1 8:1 / / rw - ext4 /dev/sda1 rw\n30 22 0:26 / /cg rw shared:4 - cgroup2 cgroup2 rw\n"
	)
	type files map[string]string
	for name, c := range map[string]struct {
		files files
		want  uint64
	}{
		"nothing readable": {files{}, unlimited},
		"no cgroups":       {files{"proc/meminfo": meminfo}, 1_024_000},
		"v2 without a limit": {files{
			"proc/meminfo": meminfo, "proc/self/mountinfo": mountV2, "proc/self/cgroup": "0::/job\n",
			"cg/job/memory.max": "max\n", "cg/job/memory.current": "500\n",
		}, 1_024_000},
		"v2 container reclaims page cache but not shared memory": {files{
			"proc/meminfo": meminfo, "proc/self/mountinfo": mountV2, "proc/self/cgroup": "0::/\n",
			"cg/memory.max": "9000\n", "cg/memory.current": "8000\n",
			"cg/memory.stat": "anon 1000\nfile 7000\nshmem 2000\ninactive_file 3000\nactive_file 2000\n",
		}, 6000},
		"v2 ancestor is tighter": {files{
			"proc/self/mountinfo": mountV2, "proc/self/cgroup": "1:cpu:/other\n0::/job/step\n",
			"cg/job/memory.max": "9000\n", "cg/job/memory.current": "8500\n",
			"cg/job/step/memory.max": "4000\n", "cg/job/step/memory.current": "100\n",
			"cg/other/memory.max": "1\n",
		}, 500},
		"v2 past the throttling limit": {files{
			"proc/self/mountinfo": mountV2, "proc/self/cgroup": "0::/job\n",
			"cg/job/memory.max": "9000\n", "cg/job/memory.high": "5000\n", "cg/job/memory.current": "5100\n",
		}, 0},
		"v1 container mounts a subtree": {files{
			"proc/meminfo": meminfo,
			"proc/self/mountinfo": "40 36 0:36 /docker/abc /cg/memory ro - cgroup cgroup rw,memory\n" +
				"41 36 0:37 /docker/abc /cg/cpu ro - cgroup cgroup rw,cpu\n",
			"proc/self/cgroup":                    "5:cpu:/docker/abc\n4:memory:/docker/abc/job\n0::/\n",
			"cg/memory/memory.limit_in_bytes":     "9223372036854771712\n",
			"cg/memory/job/memory.limit_in_bytes": "9000\n",
			"cg/memory/job/memory.usage_in_bytes": "4000\n",
			"cg/memory/job/memory.stat":           "inactive_file 1\ntotal_inactive_file 700\ntotal_active_file 300\n",
		}, 6000},
		"v1 ancestor out of sight": {files{
			"proc/meminfo": meminfo, "proc/self/cgroup": "4:memory:/pod/abc\n",
			"proc/self/mountinfo":      "40 36 0:36 /pod/abc /cg ro - cgroup cgroup rw,memory\n",
			"cg/memory.limit_in_bytes": "9223372036854771712\n", "cg/memory.usage_in_bytes": "4000\n",
			"cg/memory.stat": "hierarchical_memory_limit 9000\nhierarchical_memsw_limit 1\ntotal_inactive_file 1000\n",
		}, 6000},
		"v2 reclaims some of the slab": {files{
			"proc/self/mountinfo": mountV2, "proc/self/cgroup": "0::/\n",
			"cg/memory.max": "9000\n", "cg/memory.current": "8000\n",
			"cg/memory.stat": "anon 1000\nslab 7000\nslab_unreclaimable 2000\nslab_reclaimable 5000\n",
		}, 6000},
		"malformed files": {files{
			"proc/meminfo": "MemAvailable:\n", "proc/self/mountinfo": "x - cgroup2\n" + mountV2,
			"proc/self/cgroup": "0\n", "cg/memory.max": "",
		}, unlimited},
	} {
		t.Run(name, func(t *testing.T) {
			root := fstest.MapFS{}
			for file, text := range c.files {
				root[file] = &fstest.MapFile{Data: []byte(text)}
			}
			assert.Equal(t, c.want, headroom(root).bytes)
		})
	}
}

func TestThisMachineHasALimit(t *testing.T) {
	assert.Positive(t, systemHeadroom(0).bytes)
	assert.Less(t, systemHeadroom(0).bytes, uint64(1)<<50)
}
