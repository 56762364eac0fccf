/* Prints one row of user/symbols/python/layouts.inc, for the Python whose headers it is built with.
 */
#define Py_BUILD_CORE
#include <Python.h>
#include <frameobject.h>
#include <stddef.h>
#if PY_MINOR_VERSION >= 11
#include <pycore_frame.h>
#include <pycore_runtime.h>
#endif
#if PY_MINOR_VERSION >= 14
#include <pycore_interpframe.h>
#endif

#define NUMBER(name, value) printf("\t\t." #name " = %zu,\n", (size_t)(value))
#define OFFSET(name, type, member) NUMBER(name, offsetof(type, member))
#define LISTED(name, member) OFFSET(name, _Py_DebugOffsets, member)

static void print_frames(void)
{
#if PY_MINOR_VERSION <= 10
	OFFSET(thread_frame, PyThreadState, frame);
	OFFSET(frame_previous, PyFrameObject, f_back);
	OFFSET(frame_code, PyFrameObject, f_code);
	OFFSET(frame_instruction, PyFrameObject, f_lasti);
#elif PY_MINOR_VERSION <= 12
	OFFSET(cframe_frame, _PyCFrame, current_frame);
	OFFSET(frame_previous, _PyInterpreterFrame, previous);
	OFFSET(frame_code, _PyInterpreterFrame, f_code);
	OFFSET(frame_instruction, _PyInterpreterFrame, prev_instr);
	OFFSET(code_instructions, PyCodeObject, co_code_adaptive);
#endif
#if PY_MINOR_VERSION >= 10 && PY_MINOR_VERSION <= 12
	OFFSET(thread_cframe, PyThreadState, cframe);
	OFFSET(cframe_previous, __typeof__(*((PyThreadState *)0)->cframe), previous);
#endif
#if PY_MINOR_VERSION == 11
	OFFSET(frame_is_entry, _PyInterpreterFrame, is_entry);
#elif PY_MINOR_VERSION == 12
	OFFSET(frame_owner, _PyInterpreterFrame, owner);
#endif
}

static void print_unlisted(void)
{
	NUMBER(minor, PY_MINOR_VERSION);
	NUMBER(ascii_text, sizeof(PyASCIIObject));
	NUMBER(compact_text, sizeof(PyCompactUnicodeObject));
#if PY_MINOR_VERSION <= 12
	OFFSET(thread_id, PyThreadState, thread_id);
	OFFSET(code_name, PyCodeObject, co_name);
	OFFSET(code_file, PyCodeObject, co_filename);
	OFFSET(code_first_line, PyCodeObject, co_firstlineno);
#endif
#if PY_MINOR_VERSION == 9
	OFFSET(code_lines, PyCodeObject, co_lnotab);
#elif PY_MINOR_VERSION <= 12
	OFFSET(code_lines, PyCodeObject, co_linetable);
#endif
}

static void print_listed(void)
{
#if PY_MINOR_VERSION >= 13
	printf("\t},\n\t.listed_at = {\n");
	LISTED(thread_id, thread_state.thread_id);
	LISTED(thread_frame, thread_state.current_frame);
	LISTED(frame_previous, interpreter_frame.previous);
	LISTED(frame_code, interpreter_frame.executable);
	LISTED(frame_instruction, interpreter_frame.instr_ptr);
	LISTED(frame_owner, interpreter_frame.owner);
	LISTED(code_name, code_object.name);
	LISTED(code_file, code_object.filename);
	LISTED(code_first_line, code_object.firstlineno);
	LISTED(code_lines, code_object.linetable);
	LISTED(code_instructions, code_object.co_code_adaptive);
#endif
}

int main(void)
{
	printf("{\n\t.offsets = {\n");
	print_unlisted();
	print_frames();
	print_listed();
	printf("\t},\n},\n");
	return 0;
}
