// The firmware's copies, which `sidecore_abi::services` describes.

uint __sidecore_copy(uint from, uint to, uint bytes, uint lines, int from_pitch, int to_pitch);
void __sidecore_await(uint tickets);

// Whether a copy of this size is better left to the firmware.
__attribute__((always_inline)) bool __sidecore_is_worth_dma(size_t bytes);
