package memory

import (
	"io/fs"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"
)

// systemHeadroom returns the bytes that the system can still give this process.
// The kernel's figures already count what the process holds.
func systemHeadroom(uint64) room {
	return headroom(os.DirFS("/"))
}

// hierarchy names the files of one version of the cgroup memory controller.
type hierarchy struct {
	fsType     string
	controller string // version 2 names none
	limits     []string
	usage      string
	cache      []string // the entries of memory.stat that the kernel can reclaim
}

var hierarchies = []hierarchy{
	{
		fsType: "cgroup", controller: "memory",
		limits: []string{"memory.limit_in_bytes"},
		usage:  "memory.usage_in_bytes",
		cache:  []string{"total_active_file", "total_inactive_file"},
	},
	{
		fsType: "cgroup2",
		// Past memory.high a process is throttled almost to a halt.
		limits: []string{"memory.max", "memory.high"},
		usage:  "memory.current",
		cache:  []string{"active_file", "inactive_file", "slab_reclaimable"},
	},
}

// headroom returns the least of the machine's available memory and the room in
// each cgroup that contains this process. A file it cannot read sets no limit.
func headroom(root fs.FS) room {
	rooms := []room{noLimit}
	if kib, ok := number(root, "proc/meminfo", "MemAvailable:"); ok {
		rooms = append(rooms, room{kib << 10, machineLimit})
	}
	for _, h := range hierarchies {
		for _, dir := range h.dirs(root) {
			rooms = append(rooms, room{h.left(root, dir), "under the cgroup limit of this container or job"})
		}
	}
	return least(rooms...)
}

// left returns the bytes left under the limits of the cgroup in dir.
func (h hierarchy) left(root fs.FS, dir string) uint64 {
	used, _ := number(root, path.Join(dir, h.usage), "")
	for _, key := range h.cache {
		cached, _ := number(root, path.Join(dir, "memory.stat"), key+" ")
		used = remaining(used, cached)
	}
	left := uint64(unlimited)
	for _, name := range h.limits {
		if limit, ok := number(root, path.Join(dir, name), ""); ok {
			left = min(left, remaining(limit, used))
		}
	}
	// Version 1 gives here the least limit of all the ancestors, which a container may not see.
	if limit, ok := number(root, path.Join(dir, "memory.stat"), "hierarchical_memory_limit "); ok {
		left = min(left, remaining(limit, used))
	}
	return left
}

// dirs returns the directories of this process's cgroup and its visible ancestors.
func (h hierarchy) dirs(root fs.FS) []string {
	own := h.ownGroup(root)
	var dirs []string
	for _, line := range lines(root, "proc/self/mountinfo") {
		// id parent device subtree mountpoint ... - type source options
		before, after, _ := strings.Cut(line, " - ")
		mount, kind := strings.Fields(before), strings.Fields(after)
		if len(mount) < 5 || len(kind) < 3 || kind[0] != h.fsType {
			continue
		}
		if h.controller != "" && !h.listedIn(kind[2]) {
			continue
		}
		// A container often mounts only its own subtree.
		dir := strings.TrimPrefix(mount[4], "/")
		dirs = append(dirs, dir)
		if below, ok := strings.CutPrefix(own, strings.TrimSuffix(mount[3], "/")+"/"); ok {
			for name := range strings.SplitSeq(below, "/") {
				dir = path.Join(dir, name)
				dirs = append(dirs, dir)
			}
		}
	}
	return dirs
}

// ownGroup returns the path of this process's cgroup within the hierarchy.
func (h hierarchy) ownGroup(root fs.FS) string {
	for _, line := range lines(root, "proc/self/cgroup") {
		// id:controllers:path
		if f := strings.SplitN(line, ":", 3); len(f) == 3 && h.listedIn(f[1]) {
			return f[2]
		}
	}
	return ""
}

func (h hierarchy) listedIn(list string) bool {
	return slices.Contains(strings.Split(list, ","), h.controller)
}

// number reads the integer after prefix on the first line that starts with it.
func number(root fs.FS, name, prefix string) (uint64, bool) {
	for _, line := range lines(root, name) {
		if rest, ok := strings.CutPrefix(line, prefix); ok {
			digits, _, _ := strings.Cut(strings.TrimSpace(rest), " ")
			n, err := strconv.ParseUint(digits, 10, 64)
			return n, err == nil
		}
	}
	return 0, false
}

func lines(root fs.FS, name string) []string {
	text, err := fs.ReadFile(root, name)
	if err != nil {
		return nil
	}
	return strings.Split(string(text), "\n")
}
