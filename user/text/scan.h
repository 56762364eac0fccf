/* Small steps through a line of text. One that can fail returns NULL. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#include "base/alloc.h"

/* A part of a line. */
struct span {
	const char *at;
	size_t length;
};

static inline struct span span_between(const char *start, const char *end)
{
	return (struct span){ start, end - start };
}

static inline bool spans_equal(struct span a, struct span b)
{
	return a.length == b.length && (!a.length || memcmp(a.at, b.at, a.length) == 0);
}

static inline bool span_is(struct span span, const char *text)
{
	return spans_equal(span, (struct span){ text, strlen(text) });
}

/* The caller frees the result. */
static inline char *span_copy(struct span span)
{
	return xasprintf("%.*s", (int)span.length, span.length ? span.at : "");
}

static inline bool is_digit(char character)
{
	return character >= '0' && character <= '9';
}

static inline bool is_blank(char character)
{
	return character == ' ' || character == '\t';
}

/* Text that has been through a web page or a chat has no-break spaces in its padding. */
static inline bool is_no_break_space(const char *text)
{
	return text[0] == '\xc2' && text[1] == '\xa0';
}

static inline const char *skip_blanks(const char *text)
{
	while (is_blank(*text) || is_no_break_space(text))
		text += is_blank(*text) ? 1 : 2;
	return text;
}

static inline const char *skip_word(const char *text)
{
	while (*text && !is_blank(*text))
		text++;
	return text;
}

/* For a reader that counts columns, and has no names in which such a space could be meant. */
static inline char *soften_spaces(char *text)
{
	char *out = strchr(text, '\xc2');

	for (const char *at = out; at; at++) {
		bool hard = is_no_break_space(at);

		*out++ = hard ? ' ' : *at;
		at += hard;
		if (!*at)
			break;
	}
	return text;
}

/* Moves @end back over blanks. */
static inline const char *trim_end(const char *start, const char *end)
{
	while (end > start &&
	       (is_blank(end[-1]) || (end - start > 1 && is_no_break_space(end - 2))))
		end -= is_blank(end[-1]) ? 1 : 2;
	return end;
}

/* Passes blanks and then @literal. @text may be NULL, so that steps can be chained. */
static inline const char *scan_literal(const char *text, const char *literal)
{
	if (!text)
		return NULL;
	for (text = skip_blanks(text); *literal; text++, literal++)
		if (*text != *literal)
			return NULL;
	return text;
}

/* Passes blanks and then digits. @text may be NULL. */
static inline const char *scan_number(const char *text, uint64_t *value)
{
	uint64_t number = 0;

	if (!text || !is_digit(*(text = skip_blanks(text))))
		return NULL;
	for (; is_digit(*text); text++)
		if (__builtin_mul_overflow(number, 10, &number) ||
		    __builtin_add_overflow(number, *text - '0', &number))
			return NULL;
	*value = number;
	return text;
}

/* The same with optional decimals. @value is the number times @unit, a power of ten. */
static inline const char *scan_decimal(const char *text, uint64_t unit, uint64_t *value)
{
	text = scan_number(text, value);
	if (!text || __builtin_mul_overflow(*value, unit, value) || *value > UINT64_MAX - unit)
		return NULL;
	if (*text == '.')
		for (text++; is_digit(*text); text++)
			*value += (*text - '0') * (unit /= 10);
	return text;
}
