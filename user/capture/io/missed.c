#include "capture/io/missed.h"

#include "capture/io/devices.h"
#include "capture/ring/emit.h"
#include "capture/ring/losses.h"
#include "capture/ring/state.h"

static void send_missed_total(struct capture *capture, const struct missed_key *key,
			      const struct missed_total *total)
{
	uint64_t id = hash_bytes(key, sizeof(*key));
	struct missed_total *sent = id_map_get(&capture->missed_io, id);

	if (!sent)
		id_map_put(&capture->missed_io, id, sent = NEW(struct missed_total));
	if (total->count == sent->count && total->bytes == sent->bytes)
		return;
	if (key->disk)
		devices_introduce(capture, key->disk);
	capture_emit(capture, &(struct event){
				      .type = EVENT_MISSED_IO,
				      .pid = key->pid,
				      .missed_io = { key->disk, key->kind, key->write,
						     total->count - sent->count,
						     total->bytes - sent->bytes },
			      });
	*sent = *total;
}

/* An entry is deleted only once its process is gone, as a probe could be adding to it. */
void missed_send(struct capture *capture)
{
	ARRAY(struct missed_key) finished = { 0 };
	const struct probe_map *map = &capture->probes.missed_io;
	struct missed_total total;
	struct missed_key key;

	if (!losses_send(capture))
		return;
	for (const void *previous = NULL; probe_map_next_key(map, previous, &key);
	     previous = &key) {
		if (probe_map_get(map, &key, &total))
			send_missed_total(capture, &key, &total);
		if (key.pid && !processes_find(capture, key.pid))
			ARRAY_PUSH(&finished, key);
	}
	ARRAY_FOR_EACH(old, &finished) {
		probe_map_delete(map, old);
		free(id_map_remove(&capture->missed_io, hash_bytes(old, sizeof(*old))));
	}
	ARRAY_FREE(&finished);
}
