/* The words for the vocabulary's constants, as options and tables spell them. */
#pragma once

#include "event/event.h"
#include "event/pressure.h"

/* NULL unless @source is exactly one known source. */
const char *source_name(enum source source);
const char *stack_mode_name(enum stack_mode mode);
const char *language_name(enum language language);
const char *loss_kind_name(enum loss_kind kind);
const char *map_call_name(enum map_call call);
const char *descriptor_kind_name(enum descriptor_kind kind);
const char *io_call_name(enum io_call call);
enum io_class io_call_class(enum io_call call);
const char *io_class_name(enum io_class class);
const char *block_operation_name(enum block_operation operation);
const char *block_reason_name(enum block_reason reason);
const char *wait_cause_name(enum wait_cause cause);
