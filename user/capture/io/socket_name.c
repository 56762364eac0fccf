#include "capture/io/socket_name.h"

#include <arpa/inet.h>
#include <stdio.h>
#include <string.h>

#include "base/macros.h"

struct endpoint {
	char text[INET6_ADDRSTRLEN + sizeof("[]:65535")];
};

static struct endpoint endpoint(int family, const uint8_t *address, uint16_t port)
{
	char host[INET6_ADDRSTRLEN] = "";
	struct endpoint result;

	inet_ntop(family, address, host, sizeof(host));
	snprintf(result.text, sizeof(result.text), family == AF_INET6 ? "[%s]:%u" : "%s:%u", host,
		 port);
	return result;
}

static bool name_internet(const struct socket_record *record, char name[SOCKET_NAME_BYTES])
{
	const char *protocol = record->protocol == IPPROTO_TCP   ? "tcp"
			       : record->protocol == IPPROTO_UDP ? "udp"
								 : "ip";
	struct endpoint local = endpoint(record->family, record->local, record->local_port);

	if (record->remote_port)
		snprintf(name, SOCKET_NAME_BYTES, "%s %s <-> %s", protocol, local.text,
			 endpoint(record->family, record->remote, ntohs(record->remote_port)).text);
	else if (record->local_port)
		snprintf(name, SOCKET_NAME_BYTES, "%s %s", protocol, local.text);
	else
		snprintf(name, SOCKET_NAME_BYTES, "%s", protocol);
	return record->remote_port || record->local_port;
}

/* An abstract name starts with a NUL, and may hold more; ss(8) shows each as "@". */
static bool name_unix(const struct socket_record *record, char name[SOCKET_NAME_BYTES])
{
	size_t length = MIN(record->path_length, UNIX_PATH_BYTES);
	char *next = stpcpy(name, length ? "unix " : "unix");

	if (length && record->path[0])
		length = strnlen(record->path, length);
	for (size_t i = 0; i < length; i++)
		*next++ = (char)(record->path[i] ?: '@');
	*next = '\0';
	return length;
}

bool socket_name(const struct socket_record *record, char name[SOCKET_NAME_BYTES])
{
	if (record->family == AF_INET || record->family == AF_INET6)
		return name_internet(record, name);
	if (record->family == AF_UNIX)
		return name_unix(record, name);
	snprintf(name, SOCKET_NAME_BYTES, "%s",
		 record->family == AF_NETLINK  ? "netlink"
		 : record->family == AF_PACKET ? "packet"
					       : "socket");
	return false;
}
