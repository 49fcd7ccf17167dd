// Takes the place of src/cuda/kernels/ptx.cuh on the host.
#pragma once

INLINE unsigned short encode_half(float value) {
    return __builtin_bit_cast(unsigned short, static_cast<_Float16>(value));
}

INLINE float decode_half(unsigned short bits) { return __builtin_bit_cast(_Float16, bits); }

INLINE void store_16_bytes(void* address, const void* value) {
    if (reinterpret_cast<unsigned long>(address) % 16 != 0) __builtin_trap();
    memcpy(address, value, 16);
}
