// Without a DMA controller, the firmware could only make the same copy.

#include "dma.h"

bool __sidecore_is_worth_dma(size_t bytes) { return false; }
