/* Names a socket by its addresses: "tcp 127.0.0.1:80 <-> 127.0.0.1:40312", "unix /run/x.sock". */
#pragma once

#include "bpf/core/records.h"

#define SOCKET_NAME_BYTES 160

/* Returns false if it has no address, so that the name is only its protocol. */
bool socket_name(const struct socket_record *record, char name[SOCKET_NAME_BYTES]);
