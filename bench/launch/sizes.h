// bench/run launches the kernels with these sizes.
#pragma once

enum { ELEMENTS = 1 << 24, BLOCK = 256, ORDER = 512, TILE = 16, SIDE = 4096, KEYS = 1 << 14 };
