#include "symbols/tracee.h"

#include <elf.h>
#include <fnmatch.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/user.h>
#include <sys/wait.h>

#include "unit.h"

#include "base/cleanup.h"
#include "event/io.h"

static bool find_vma(void *context, uint32_t pid, uint64_t address, struct vma_info *found)
{
	const struct tracee *tracee = context;

	(void)pid;
	ARRAY_FOR_EACH(vma, &tracee->vmas) {
		if (address >= vma->start && address < vma->end) {
			*found = *vma;
			return true;
		}
	}
	return false;
}

struct tracee *tracee_create(void)
{
	struct tracee *tracee = NEW(struct tracee);

	tracee->stacks = stacks_create((struct vma_finder){ find_vma, tracee });
	return tracee;
}

static void forget_vmas(struct tracee *tracee)
{
	ARRAY_FOR_EACH(vma, &tracee->vmas)
		free((char *)vma->name);
	ARRAY_FREE(&tracee->vmas);
}

void tracee_kill(struct tracee *tracee)
{
	if (!tracee->pid)
		return;
	kill(tracee->pid, SIGKILL);
	while (waitpid(-1, NULL, __WALL) > 0)
		continue;
	tracee->pid = 0;
}

void tracee_destroy(struct tracee *tracee)
{
	tracee_kill(tracee);
	forget_vmas(tracee);
	ARRAY_FOR_EACH(text, &tracee->texts)
		free(*text);
	ARRAY_FREE(&tracee->texts);
	stacks_destroy(tracee->stacks);
	free(tracee);
}

static struct vma_info parse_vma(char *line)
{
	struct vma_info vma = { .start = strtoull(line, &line, 16) };

	vma.end = strtoull(line + 1, &line, 16);
	vma.flags = line[3] == 'x' ? VMA_EXEC : 0;
	vma.offset = strtoull(line + strlen(" rwxp"), &line, 16);

	uint32_t major = strtoul(line, &line, 16);

	vma.device = DEVICE_NUMBER(major, strtoul(line + 1, &line, 16));
	vma.inode = strtoull(line, &line, 10);
	vma.flags |= (vma.inode ? VMA_FILE : 0) | (strstr(line, " (deleted)") ? VMA_DELETED : 0);
	line[strcspn(line, "\n")] = '\0';
	vma.name = xstrdup(line + strspn(line, " "));
	return vma;
}

static void read_vmas(struct tracee *tracee)
{
	AUTO_FREE char *path = xasprintf("/proc/%d/maps", tracee->pid);
	AUTO_FCLOSE FILE *maps = fopen(path, "re");
	AUTO_FREE char *line = NULL;

	forget_vmas(tracee);
	for (size_t size = 0; getline(&line, &size, maps) > 0;)
		ARRAY_PUSH(&tracee->vmas, parse_vma(line));
}

static void take_sample(struct tracee *tracee, bool ip_is_exact)
{
	struct stack_image *sample = &tracee->sample;
	struct user_regs_struct r;

	assert_return_code(ptrace(PTRACE_GETREGSET, tracee->stopped_thread, NT_PRSTATUS,
				  &(struct iovec){ &r, sizeof(r) }),
			   0);
#ifdef __x86_64__
	*sample = (struct stack_image){
		.ip = r.rip,
		.sp = r.rsp,
		.registers = { r.rax, r.rdx, r.rcx, r.rbx, r.rsi, r.rdi, r.rbp, r.rsp, r.r8, r.r9,
			       r.r10, r.r11, r.r12, r.r13, r.r14, r.r15 },
	};
#else
	*sample = (struct stack_image){ .ip = r.pc, .sp = r.sp };
	memcpy(sample->registers, r.regs, sizeof(r.regs));
#endif
	sample->pid = tracee->pid;
	sample->ip_is_exact = ip_is_exact;
	sample->bytes = tracee->stack;

	ssize_t size = process_vm_readv(
		tracee->pid, &(struct iovec){ tracee->stack, TRACEE_STACK_BYTES }, 1,
		&(struct iovec){ (void *)sample->sp, TRACEE_STACK_BYTES }, 1, 0);

	assert_true(size > 0);
	sample->size = size;
}

void tracee_start(struct tracee *tracee, const char *program, const char *scene, const char *number)
{
	AUTO_FREE char *path = fixture_path(program);
	int status;

	tracee_kill(tracee);
	stacks_forget_process(tracee->stacks, tracee->sample.pid);
	tracee->pid = tracee->stopped_thread = fork();
	if (!tracee->pid) {
		ptrace(PTRACE_TRACEME, 0, NULL, NULL);
		execve(path, (char *[]){ path, (char *)scene, (char *)number, NULL },
		       (char *[]){ NULL });
		_exit(127);
	}
	assert_int_equal(waitpid(tracee->pid, &status, 0), tracee->pid);
	assert_true(WIFSTOPPED(status));
	ptrace(PTRACE_SETOPTIONS, tracee->pid, NULL, PTRACE_O_TRACECLONE | PTRACE_O_EXITKILL);
	read_vmas(tracee);
	take_sample(tracee, true);
}

void tracee_run(struct tracee *tracee, const char *program, const char *scene, const char *number)
{
	int status = 0;

	tracee_start(tracee, program, scene, number);
	/* A ptrace event sets bits above the signal's number. */
	while (status >> 8 != SIGTRAP && status >> 8 != SIGSEGV) {
		ptrace(PTRACE_CONT, tracee->stopped_thread, NULL,
		       status >> 8 == SIGUSR1 ? SIGUSR1 : 0);
		tracee->stopped_thread = waitpid(-1, &status, __WALL);
		assert_true(WIFSTOPPED(status));
	}
	read_vmas(tracee);
	take_sample(tracee, status >> 8 == SIGSEGV);
}

bool tracee_step(struct tracee *tracee)
{
	siginfo_t signal;

	ptrace(PTRACE_SINGLESTEP, tracee->stopped_thread, NULL, NULL);
	waitpid(tracee->stopped_thread, NULL, __WALL);
	assert_return_code(ptrace(PTRACE_GETSIGINFO, tracee->stopped_thread, NULL, &signal), 0);
	take_sample(tracee, true);
	return signal.si_code != SI_TKILL;
}

void tracee_note_mappings(struct tracee *tracee)
{
	read_vmas(tracee);
	ARRAY_FOR_EACH(vma, &tracee->vmas)
		if ((vma->flags & VMA_EXEC) && (vma->flags & VMA_FILE))
			stacks_note_mapping(tracee->stacks, tracee->pid, vma);
}

static char *join_frames(const struct stack_event *stack)
{
	char *text;
	size_t size;
	FILE *stream = open_memstream(&text, &size);

	for (uint32_t i = 0; i < stack->depth; i++)
		fprintf(stream, "%s%s", i ? ";" : "", stack->frames[i]);
	fputs(stack->truncated ? ";..." : "", stream);
	fclose(stream);
	return text;
}

const char *tracee_stack(struct tracee *tracee)
{
	struct stack_event stack;
	bool is_new;
	uint32_t id = stacks_identify(tracee->stacks, &tracee->sample, &stack, &is_new);

	if (is_new) {
		ARRAY_PUSH(&tracee->texts, join_frames(&stack));
		assert_int_equal(id, tracee->texts.count);
		assert_int_equal(stack.id, id);
		assert_in_range(stack.depth, 1, STACK_MAX_DEPTH);
	}
	assert_in_range(id, 0, tracee->texts.count);
	return id ? tracee->texts.items[id - 1] : "";
}

void assert_matches(const char *text, const char *pattern)
{
	if (fnmatch(pattern, text, 0))
		fail_msg("\"%s\" does not match \"%s\"", text, pattern);
}
