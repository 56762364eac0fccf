#pragma once

#define VMBPF_VERSION "0.2.0"
