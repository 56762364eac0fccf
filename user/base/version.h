#pragma once

#define VMBPF_VERSION "0.1.0"
