// Setting up the controller takes about as long as the core does for a copy of this size.

#include "../dma.h"

bool __sidecore_is_worth_dma(size_t bytes) { return bytes > 2048; }
