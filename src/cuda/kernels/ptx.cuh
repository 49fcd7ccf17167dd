// The few instructions that have no C++ spelling without the toolkit's headers, which a user need not have.
#pragma once

INLINE unsigned short encode_half(float value) {
    unsigned short bits;
    asm("cvt.rn.f16.f32 %0, %1;" : "=h"(bits) : "f"(value));
    return bits;
}

INLINE float decode_half(unsigned short bits) {
    float value;
    asm("cvt.f32.f16 %0, %1;" : "=f"(value) : "h"(bits));
    return value;
}

/// With 64-bit offsets, NVRTC splits a plain assignment into one store for each lane.
INLINE void store_16_bytes(void* address, const void* value) {
    uint4 bits;
    memcpy(&bits, value, sizeof bits);
    asm volatile("st.global.v4.u32 [%0], {%1, %2, %3, %4};" ::"l"(address), "r"(bits.x), "r"(bits.y),
                 "r"(bits.z), "r"(bits.w)
                 : "memory");
}
