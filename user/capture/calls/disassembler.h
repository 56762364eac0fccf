/* Capstone, loaded on demand: linking it would add to the start of every run. */
#pragma once

#include "base/error.h"

struct disassembler *disassembler_open(struct error *error);
void disassembler_close(struct disassembler *disassembler);
