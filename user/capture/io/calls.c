#include "capture/io/calls.h"

#include <errno.h>

#include "capture/io/devices.h"
#include "capture/io/socket_name.h"
#include "capture/ring/emit.h"

static void send_descriptor(struct capture *capture, const struct descriptor_record *record,
			    const char *name, bool generic)
{
	struct event event;

	event_from_record(&event, EVENT_DESCRIPTOR, &record->header);
	event.descriptor = (struct descriptor_event){ record->fd, record->kind,     record->opened,
						      generic,    record->identity, name };
	capture_emit(capture, &event);
}

void decode_descriptor(struct capture *capture, const struct record *header)
{
	const struct descriptor_record *record = (const void *)header;
	const struct kernel_name *name = names_by_key(&capture->names, record->name_key);

	send_descriptor(capture, record, name ? name->text : "unknown", !name || name->generic);
}

void decode_socket(struct capture *capture, const struct record *header)
{
	const struct socket_record *record = (const void *)header;
	char name[SOCKET_NAME_BYTES];
	bool has_address = socket_name(record, name);

	send_descriptor(capture, &record->descriptor, name, !has_address);
}

static void send_closed(struct capture *capture, const struct record *header, uint32_t first,
			uint32_t last)
{
	struct event event;

	event_from_record(&event, EVENT_DESCRIPTORS_CLOSED, header);
	event.descriptors_closed = (struct descriptors_closed_event){ first, last };
	capture_emit(capture, &event);
}

void decode_closed(struct capture *capture, const struct record *header)
{
	const struct closed_record *record = (const void *)header;

	send_closed(capture, header, record->first, record->last);
}

/*
 * Those beyond the record's bitmap count as closed; any that is not is announced at its next use.
 */
void calls_send_closed_by_exec(struct capture *capture, const struct exec_record *record)
{
	uint32_t first_closed = 0;

	for (uint32_t fd = 0; fd < 64 * EXEC_OPEN_WORDS; fd++) {
		if (!(record->open_descriptors[fd / 64] >> fd % 64 & 1))
			continue;
		if (first_closed < fd)
			send_closed(capture, &record->header, first_closed, fd - 1);
		first_closed = fd + 1;
	}
	send_closed(capture, &record->header, first_closed, UINT32_MAX);
}

void decode_io_call(struct capture *capture, const struct record *header)
{
	const struct io_call_record *record = (const void *)header;
	struct event event;

	event_from_record(&event, EVENT_IO_CALL, header);
	event.io_call = (struct io_call_event){
		.call = record->call,
		.error = record->result < 0 ? -record->result : 0,
		.fd = MAX(record->fd, NO_DESCRIPTOR),
		.output_fd = MAX(record->output_fd, NO_DESCRIPTOR),
		.bytes = MAX(record->result, 0),
		.latency_ns = record->latency_ns,
	};
	capture_emit(capture, &event);
}

/* As the kernel's blk_status_to_errno() has them. */
static uint32_t errno_of(uint8_t status)
{
	static const uint8_t errors[] = { 0,         EOPNOTSUPP, ETIMEDOUT, ENOSPC, ENOLINK,
					  EREMOTEIO, EBADE,      ENODATA,   EILSEQ, ENOMEM,
					  EIO,       EREMCHG,    EAGAIN };

	return status < ARRAY_SIZE(errors) ? errors[status] : EIO;
}

void decode_block(struct capture *capture, const struct record *header)
{
	const struct block_record *record = (const void *)header;
	const struct kernel_name *file =
		record->contents ? names_by_contents(&capture->names, record->contents) : NULL;
	struct event event;

	devices_introduce(capture, record->partition);
	event_from_record(&event, EVENT_BLOCK, header);
	event.block = (struct block_event){
		.operation = record->operation,
		.reason = record->reason,
		.disk = record->disk,
		.partition = record->partition,
		.error = errno_of(record->status),
		.counts_request = record->counts_request,
		.sector = record->sector,
		.bytes = record->bytes,
		.queue_ns = record->queue_ns,
		.device_ns = record->device_ns,
		.file = file ? file->text : "",
	};
	capture_emit(capture, &event);
}
