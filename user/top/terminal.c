#include "top/terminal.h"

#include <locale.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <term.h>
#include <unistd.h>

/* How long an Escape may be the start of another key. */
#define ESCAPE_DELAY_MS 100
#define SIGNALS_TO_FORCE_EXIT 3

static volatile sig_atomic_t stop_signals;

/* endwin() is not among the safe functions, but it is what ncurses' own handlers call. */
static void restore_and_die(int number)
{
	endwin(); /* NOLINT(bugprone-signal-handler,cert-sig30-c) */
	signal(number, SIG_DFL);
	raise(number);
}

static void on_stop_signal(int number)
{
	if (++stop_signals >= SIGNALS_TO_FORCE_EXIT)
		restore_and_die(number);
}

static bool is_handled_by(int number, void (*handler)(int))
{
	struct sigaction action;

	return sigaction(number, NULL, &action) == 0 && action.sa_handler == handler;
}

static void catch_signals(void)
{
	static const int stopping[] = { SIGINT, SIGTERM, SIGHUP };
	static const int fatal[] = { SIGQUIT, SIGILL,  SIGTRAP,   SIGABRT, SIGBUS,
				     SIGFPE,  SIGSEGV, SIGUSR1,   SIGUSR2, SIGALRM,
				     SIGXCPU, SIGPROF, SIGVTALRM, SIGSYS };
	const struct sigaction stop = { .sa_handler = on_stop_signal, .sa_flags = SA_RESTART };
	const struct sigaction die = { .sa_handler = restore_and_die };

	for (size_t i = 0; i < ARRAY_SIZE(stopping); i++)
		if (!is_handled_by(stopping[i], SIG_IGN))
			sigaction(stopping[i], &stop, NULL);
	for (size_t i = 0; i < ARRAY_SIZE(fatal); i++)
		if (is_handled_by(fatal[i], SIG_DFL))
			sigaction(fatal[i], &die, NULL);
}

static bool can_move_cursor(void)
{
	int problem;

	if (setupterm(NULL, STDOUT_FILENO, &problem) != OK)
		return false;

	bool can = tigetstr("cup");

	del_curterm(cur_term);
	return can;
}

int terminal_prepare(struct terminal *terminal, struct error *error)
{
	if (!isatty(STDOUT_FILENO))
		return error_set(error, "top needs a terminal; for a file or a pipe, use --live");
	if (!can_move_cursor())
		return error_set(error,
				 "top cannot draw on a terminal of type '%s'; try TERM=xterm",
				 getenv("TERM") ?: "");
	/* Standard input may carry the log. */
	terminal->keys = isatty(STDIN_FILENO) ? stdin : fopen("/dev/tty", "re");
	return terminal->keys ? 0 : error_set_errno(error, "top cannot read keys from /dev/tty");
}

static void hold_messages(struct terminal *terminal)
{
	int held = isatty(STDERR_FILENO) ? memfd_create("messages", MFD_CLOEXEC) : -1;

	if (held < 0)
		return;
	terminal->real_stderr = dup(STDERR_FILENO);
	terminal->holds_messages = terminal->real_stderr >= 0 && dup2(held, STDERR_FILENO) >= 0;
	close(held);
}

static void release_messages(const struct terminal *terminal)
{
	char text[BUFSIZ];
	ssize_t size;

	for (off_t at = 0; (size = pread(STDERR_FILENO, text, sizeof(text), at)) > 0; at += size)
		if (write(terminal->real_stderr, text, size) != size)
			break;
	dup2(terminal->real_stderr, STDERR_FILENO);
	close(terminal->real_stderr);
}

bool terminal_open(struct terminal *terminal)
{
	/* A locale that came through ssh or sudo may not be installed here. */
	if (!setlocale(LC_CTYPE, ""))
		setlocale(LC_CTYPE, "C.UTF-8");
	catch_signals();
	terminal->screen = newterm(NULL, stdout, terminal->keys);
	if (!terminal->screen)
		return false;
	hold_messages(terminal);
	cbreak();
	noecho();
	nonl();
	keypad(stdscr, true);
	nodelay(stdscr, true);
	set_escdelay(ESCAPE_DELAY_MS);
	typeahead(-1);
	curs_set(0);
	return true;
}

void terminal_close(struct terminal *terminal)
{
	if (terminal->screen) {
		endwin();
		delscreen(terminal->screen);
	}
	if (terminal->holds_messages)
		release_messages(terminal);
	if (terminal->keys && terminal->keys != stdin)
		fclose(terminal->keys);
	*terminal = (struct terminal){ 0 };
}

int terminal_key(const struct terminal *terminal, int timeout_ms)
{
	struct pollfd keys = { .fd = fileno(terminal->keys), .events = POLLIN };
	int key = stop_signals ? KEY_INTERRUPT : getch();

	if (key != ERR)
		return key;
	poll(&keys, 1, timeout_ms);
	if (stop_signals || keys.revents & (POLLHUP | POLLERR | POLLNVAL))
		return KEY_INTERRUPT;
	key = getch();
	return key == ERR ? NO_KEY : key;
}

void terminal_return_key(int key)
{
	ungetch(key);
}
