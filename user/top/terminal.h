/* Takes the terminal over with ncurses, and gives it back however the program ends. */
#pragma once

#include <curses.h>
#include <stdio.h>

#include "base/error.h"

/* Besides the bytes of text and the KEY_ constants of ncurses. */
enum {
	NO_KEY = -1,
	KEY_INTERRUPT = -2, /* a signal asks vmbpf to stop, or the terminal is gone */
	KEY_ESCAPE = 27,
};

/* A zeroed one is closed. */
struct terminal {
	FILE *keys;
	SCREEN *screen;
	bool holds_messages;
	int real_stderr;
};

/* Checks that there is a terminal that will do, and changes nothing on it. */
int terminal_prepare(struct terminal *terminal, struct error *error);
/* Until terminal_close(), messages are held back, and the signals to stop come as keys. */
bool terminal_open(struct terminal *terminal);
/* It may be closed already. */
void terminal_close(struct terminal *terminal);

/* May give NO_KEY early. */
int terminal_key(const struct terminal *terminal, int timeout_ms);
/* Makes @key the next one again. */
void terminal_return_key(int key);
