/*
 * Makes 32-bit system calls, as a 32-bit program or from a 64-bit one. It has no C library, so it
 * builds without a 32-bit one. It waits for a byte on standard input, maps and reads the file that
 * is its standard error, writes a byte to standard output, and waits again.
 */
#include <asm/unistd_32.h>
#include <linux/mman.h>

#define PAGE 4096
#define FILE_DESCRIPTOR 2
#define IPC_SHMAT 21
#define IPC_SHMGET 23
#define IPC_SHMCTL 24
#define SOCKET_PAIR 8
#define SOCKET_SEND 9

/* Pointers must fit in 32 bits, which those to a 64-bit stack do not. */
static unsigned words[6];
static unsigned pair[2];
static char buffer[1000];

#define LOW(pointer) ((unsigned)(unsigned long)(pointer))

/* The sixth argument goes in the frame pointer, so it travels through memory. */
static unsigned sixth;

#ifdef __x86_64__
#define KEEPING_FRAME_POINTER(code)                                                                \
	"sub $128, %%rsp; push %%rbp; " code "; pop %%rbp; add $128, %%rsp"
#else
#define KEEPING_FRAME_POINTER(code) "push %%ebp; " code "; pop %%ebp"
#endif

static unsigned call(unsigned number, unsigned a, unsigned b, unsigned c, unsigned d, unsigned e)
{
	__asm__ volatile(KEEPING_FRAME_POINTER("mov %6, %%ebp; int $0x80")
			 : "+a"(number)
			 : "b"(a), "c"(b), "d"(c), "S"(d), "D"(e), "m"(sixth)
			 : "memory");
	return number;
}

static unsigned in_memory(unsigned a, unsigned b, unsigned c, unsigned d)
{
	words[0] = a;
	words[1] = b;
	words[2] = c;
	words[3] = d;
	return LOW(words);
}

static void change_the_map(void)
{
	unsigned old_style = in_memory(0, 3 * PAGE, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS);
	unsigned start = call(__NR_mmap, old_style, 0, 0, 0, 0);

	*(volatile char *)(unsigned long)start = 1;
	call(__NR_mprotect, start + PAGE, PAGE, PROT_READ, 0, 0);
	sixth = 2;
	call(__NR_mmap2, 0, 2 * PAGE, PROT_READ, MAP_PRIVATE, FILE_DESCRIPTOR);
	sixth = 0;
	call(__NR_chdir, LOW("/"), 0, 0, 0, 0); /* which has the number of the 64-bit brk */

	unsigned segment = call(__NR_ipc, IPC_SHMGET, 0, 5 * PAGE, 0600, 0);

	call(__NR_ipc, IPC_SHMAT, segment, 0, LOW(words), 0);
	call(__NR_ipc, IPC_SHMCTL, segment, 0, 0, 0); /* to remove it at the exit */
}

static void move_bytes(void)
{
	call(__NR_pread64, FILE_DESCRIPTOR, LOW(buffer), sizeof(buffer), 0, 0);
	call(__NR_socketcall, SOCKET_PAIR, in_memory(1, 1, 0, LOW(pair)), 0, 0, 0);
	call(__NR_socketcall, SOCKET_SEND, in_memory(pair[0], LOW(buffer), 100, 0), 0, 0, 0);
}

void run(void);

void run(void)
{
	call(__NR_read, 0, LOW(buffer), 1, 0, 0);
	change_the_map();
	move_bytes();
	call(__NR_write, 1, LOW(buffer), 1, 0, 0);
	call(__NR_read, 0, LOW(buffer), 1, 0, 0);
	call(__NR_exit_group, 0, 0, 0, 0, 0);
}
