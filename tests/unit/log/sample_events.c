#include "log/sample_events.h"

#include "base/macros.h"

#define HEAP UINT64_C(0x7f3a12400000)
#define DISK DEVICE_NUMBER(259, 0)
#define PARTITION DEVICE_NUMBER(259, 2)

#define AT(ms, kind) .type = EVENT_##kind, .time_ns = (ms) * NS_PER_MS + 17
#define BY_MAIN .pid = 4200, .tid = 4200
#define BY_WORKER .pid = 4200, .tid = 4207, .cpu = 3

static const char *const frames[] = { "mmap (libc.so.6)", "grow (server)", "server+0x1a2b" };

static const struct vma_info initial_vmas[] = {
	{ 0x400000, 0x452000, 0x3000, VMA_READ | VMA_EXEC | VMA_FILE, PARTITION, 1311768,
	  "/opt/caf\xc3\xa9 \xff\n/server" },
	{ 0x652000, 0x673000, 0, VMA_READ | VMA_WRITE, 0, 0, "[heap]" },
};

static const struct vma_info mapped_vma = {
	HEAP, HEAP + 8 * MIB, 0, VMA_READ | VMA_WRITE, 0, 0, ""
};

/* clang-format off */
const struct event sample_events[] = {
	{ .type = EVENT_START, .start = {
		"0.1.0", "6.1.0-golden", "x86_64", 4096, 8, SAMPLE_MONOTONIC_NS, 1700000000123456789,
		NS_PER_SECOND, NS_PER_SECOND / 2, 65530, SOURCES_DEFAULT, STACKS_SAMPLED, 1000, true,
		.continued = false } },
	{ AT(0, UNAVAILABLE), .unavailable = { SOURCE_INTERFACES, "no network namespace" } },
	{ AT(1, PROCESS), BY_MAIN, .process = { PROCESS_ATTACHED, 1, 0, false, "server" } },
	{ AT(1, THREAD), BY_WORKER, .thread = { "worker" } },
	{ AT(1, VMAS), BY_MAIN, .vmas = { CAUSE_INITIAL, 0, ADDRESS_LIMIT, 2, initial_vmas } },
	{ AT(1, RESIDENT_SIZE), BY_MAIN, .resident_size = { 0x652000, 0x673000, 65536, 8192, 4096, 0 } },
	{ AT(1, PLACEMENT), BY_MAIN, .placement = { 1, "/pods/db", 0 } },
	{ AT(1, CGROUP),
		.cgroup = { "/pods/db", 650 * MIB, GIB, 50 * MIB, 490 * MIB, 100 * MIB, .holds_tracer = true } },
	{ AT(2, READY) },
	{ AT(100, MODULE), .module = { "/lib/libc.so.6", "93ac61ec5a8eb139" } },
	{ AT(100, STACK), .stack_definition = { 1, 3, frames, .truncated = true } },
	{ AT(100, MAP_CALL), BY_WORKER, .stack = 1, .stack_weight = 1, .map_call = {
		MAP_CALL_MMAP, 0, HEAP, 8 * MIB, 0, 0, 3, 0x22, 5120, 0x7f3a13b1e2f3, 0, 0 } },
	{ AT(100, VMAS), BY_WORKER, .vmas = { CAUSE_CALL, HEAP, HEAP + 8 * MIB, 1, &mapped_vma } },
	{ AT(200, FAULT), BY_WORKER, .stack = 1, .stack_weight = 64,
		.fault = { HEAP + 4096, FAULT_WRITTEN, 12, .latency_ns = 2300 } },
	{ AT(300, PAGES), BY_WORKER, .pages = { CAUSE_AUDIT, PAGES_LISTED, HEAP, HEAP + 2 * MIB, 12,
		{ 0xff02, UINT64_MAX, UINT64_MAX, 0, 2, 3, 4, UINT64_C(1) << 63 }, { 0x70, [6] = 8 } } },
	{ AT(400, PAGES), BY_WORKER, .pages = { .cause = CAUSE_AUDIT, .state = PAGES_HUGE,
		.start = HEAP + 2 * MIB, .end = HEAP + 4 * MIB, .entry_shift = 21 } },
	{ AT(400, SHARED_PAGES), BY_MAIN, .shared_pages = { HEAP, 7, { 0xff00 } } },
	{ AT(500, TICK), .tick = { 1 } },
	{ AT(600, DEVICE), .device = { PARTITION, DISK, "nvme0n1p2", "data", "/srv", "sda,sdb", 128 } },
	{ AT(610, DESCRIPTOR), BY_WORKER,
		.descriptor = { 5, DESCRIPTOR_DISK, true, false, 0xfeedbeef, "/srv/table" } },
	{ AT(610, DESCRIPTOR), BY_WORKER, .descriptor = { 6, DESCRIPTOR_OTHER, false, true, 7, "pipe" } },
	{ AT(620, IO_CALL), BY_WORKER, .io_call = { IO_CALL_SPLICE, 0, 5, 6, 65536, 81000 } },
	{ AT(630, IO_CALL), BY_WORKER, .io_call = { IO_CALL_READ, 11, 6, NO_DESCRIPTOR, 0, 900 } },
	{ AT(640, BLOCK), BY_WORKER, .block = { BLOCK_WRITE, REASON_WRITEBACK, DISK, PARTITION, 5, true,
		123456789012, 131072, 14000, 250000, "/srv/table" } },
	{ AT(700, LOSS), .loss = { LOSS_FILE_IO, LOSS_KERNEL_BUSY, 12 } },
	{ AT(700, MISSED_IO), BY_MAIN, .missed_io = { DISK, DESCRIPTOR_NET, true, 12, 49152 } },
	{ AT(710, RESYNC), BY_MAIN },
	{ AT(990, DEVICE_COUNTS), .device_counts = { PARTITION, 10, 20, 40960, 5000000000 } },
	{ AT(990, INTERFACE), .interface = { "eth0", 3, 4500, 2, 180 } },
	{ AT(990, ALLOCATIONS), BY_WORKER, .allocations = { 600, 40 } },
	{ AT(990, FAULT_TOTALS), BY_MAIN, .fault_totals = { 700, 2 } },
	{ AT(990, RSS_CHECK), BY_MAIN, .rss_check = { -8192 } },
	{ AT(1000, TICK), .tick = { 2 } },
	{ AT(1100, MAP_CALL), BY_MAIN, .map_call = {
		MAP_CALL_MREMAP, 12, HEAP + 5, UINT64_MAX, HEAP + GIB, GIB, 0, 1, 700, 0x401234, 9, 2 } },
	{ AT(1200, MAP_CALL), BY_MAIN, .map_call = {
		.call = MAP_CALL_MUNMAP, .address = HEAP, .length = 8 * MIB, .latency_ns = 41000 } },
	{ AT(1200, VMAS), BY_MAIN, .vmas = { CAUSE_CALL, HEAP, HEAP + 8 * MIB, 0, &mapped_vma } },
	{ AT(1300, PROCESS), .pid = 4300, .tid = 4300,
		.process = { PROCESS_FORKED, 4200, 4200, true, "server" } },
	{ AT(1310, EXIT), .pid = 4300, .tid = 4300, .exit = { 9, true, true } },
	{ AT(1320, CAPACITY), .cpu = 3, .capacity = { 446 } },
	{ AT(1320, FUNCTION), .function = { 1, true, "ext4_readdir", "ext4", true } },
	{ AT(1330, FUNCTION_ENTRY), BY_WORKER,
		.function_entry = { 1, { 9, 0x7ffc1a2b3c48, true }, 0x401a2b } },
	{ AT(1340, TAG), BY_WORKER, .tag = { 9, "phase", "scan" } },
	{ AT(1350, FUNCTION_EXIT), BY_WORKER,
		.function_exit = { 1, { 9, 0x7ffc1a2b3c48, false }, TIMING_GIVEN, 19500321 } },
	{ AT(1360, FUNCTION_PROFILE), .cpu = 3, .function_profile = { 1, 70, 722172, true, 21210 } },
	{ AT(1400, CREATOR), BY_MAIN, .creator = {
		HEAP + GIB, HEAP + GIB + MIB, MADE_BY_CALL, MAP_CALL_SHMAT, 77, 2 * MIB, true, true, true } },
	{ AT(1400, HIGH_WATER), BY_MAIN, .high_water = { 9 * MIB, true } },
	{ AT(1400, STACKS_DROPPED), .stacks_dropped = { 3, 0x11, true } },
	{ AT(1400, COUNTER), BY_MAIN, .counter = { COUNTER_DISK_READ, 8192 } },
	{ AT(1400, TITLE), BY_MAIN, .title = { "server: writer" } },
	{ AT(1400, COST), .cost = { 7000000, 90000, 30 * MIB } },
	{ AT(1400, NOTICE), .notice = { "Python 2.7 is not known." } },
	{ AT(1400, REGION), BY_MAIN, .region = { HEAP, HEAP + MIB, REGION_CODE_CACHE } },
	{ AT(1400, HEAP_WATCH), BY_MAIN, .heap_watch = { "libc.so.6", false } },
	{ AT(1400, HEAP_BLOCK), BY_WORKER, .stack = 1, .stack_weight = 1,
		.heap_block = { 0x652010, 1000, 4096, 5 } },
	{ AT(1400, HEAP_PAGE), BY_MAIN, .heap_page = { 0x652000, 3 } },
	{ AT(1400, HEAP_FREE), BY_WORKER, .heap_free = { 0x652410 } },
	{ AT(1400, HEAP_TYPE), BY_MAIN, .heap_type = { 1, "Session", true, 52000, 3328000 } },
	{ AT(1400, TOUCHED), BY_MAIN, .touched = { 0x600000, { [1] = 0xf00000, [7] = 1 } } },
	{ AT(1400, MAPPING_USE), BY_MAIN, .mapping_use = { 0x652000, 8192, 4096 } },
	{ AT(1400, PERIOD), BY_MAIN, .period = { NS_PER_SECOND, 81000 } },
	{ AT(1400, WAIT), BY_WORKER, .wait = { WAIT_MEMORY_HIGH, 4000000 } },
	{ AT(1400, CGROUP_PRESSURE), .cgroup_pressure = { "/pods/db", true, 8000000, 34, 5, 1, 900 } },
	{ AT(1400, CGROUP_FILE), .cgroup_file = { "/pods/db", "/dev/shm/x", 0, true, 90 * MIB } },
	{ AT(1400, OOM), BY_MAIN, .oom = { 4400, "dd", "/pods", GIB, MIB, 900 * MIB, 2 * MIB } },
	{ AT(1400, THREAD_EXIT), BY_WORKER },
	{ AT(1500, TICK), .tick = { 3 } },
	{ AT(2000, TICK), .tick = { 4 } },
	{ AT(2100, DESCRIPTORS_CLOSED), BY_MAIN, .descriptors_closed = { 3, UINT32_MAX } },
	{ AT(2100, EXEC), BY_MAIN, .exec = { "sh" } },
	{ AT(2200, SNAPSHOT), .snapshot = { SNAPSHOT_ALL, true } },
	{ AT(2200, SNAPSHOT_COUNTER), .snapshot_counter = { MEMORY_FREE, 3 * GIB } },
	{ AT(2200, SNAPSHOT_FILE), .snapshot_file = { 1, PARTITION, 77, true, "/bin/sh", "cut" } },
	{ AT(2200, SNAPSHOT_RANGE), .snapshot_range = { 1, RANGE_SYMBOL, 0x2010, 0x3018, "jobs" } },
	{ AT(2200, SNAPSHOT_PROCESS), BY_MAIN,
		.snapshot_process = { 1, 49152, "sh", "/user.slice", "sh -c true", "" } },
	{ AT(2200, SNAPSHOT_MAPPING), BY_MAIN,
		.snapshot_mapping = { HEAP, HEAP + 8192, VMA_READ, 1, true, 0x2000, 1000 } },
	{ AT(2200, SNAPSHOT_RUN), BY_MAIN, .snapshot_run = { HEAP, HEAP + 4096, RUN_FILE, 2, 5 } },
	{ AT(2200, SNAPSHOT_HELD), BY_MAIN, .snapshot_held = { 1, 12288 } },
	{ AT(2200, SNAPSHOT_NODE), .snapshot_node = { 2, 1, NODE_GROUP, 4096, "j/1", "root" } },
	{ AT(2200, SNAPSHOT_END) },
	{ AT(2200, END), .end = { END_SIGNAL } },
};
/* clang-format on */

const size_t sample_event_count = ARRAY_SIZE(sample_events);
