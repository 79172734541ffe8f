// Element sizes and half-precision numbers.
#include <string.h>

#include "runtime.h"

namespace stubgen_fake {
namespace {

uint32_t bits_of(float value) {
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

float from_bits(uint32_t bits) {
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

constexpr uint32_t kExtraBits = 23 - 10;         // of a float's fraction, over a half's
constexpr uint32_t kExtraBias = (127 - 15) << 23;  // of its exponent

}  // namespace

// By the values of aclDataType, since older headers lack some of the names. Types narrower than a byte count as one.
size_t type_size(int type) {
    switch (type) {
        case 2: case 4: case 12: case 29: case 30: return 1;  // INT8, UINT8, BOOL, INT4, UINT1
        case 34: case 35: case 36: case 37: return 1;         // the 8-bit floats
        case 38: case 39: case 40: case 41: return 1;         // the 6-bit and 4-bit floats
        case 1: case 6: case 7: case 27: return 2;            // FLOAT16, INT16, UINT16, BF16
        case 0: case 3: case 8: case 33: return 4;            // FLOAT, INT32, UINT32, COMPLEX32
        case 9: case 10: case 11: case 16: return 8;          // INT64, UINT64, DOUBLE, COMPLEX64
        case 17: return 16;                                   // COMPLEX128
        default: return 0;
    }
}

extern "C" {

#if STUBGEN_HAS_aclDataTypeSize
size_t aclDataTypeSize(aclDataType dataType) { return type_size(dataType); }
#endif

// CANN's two conversions know no infinity or NaN: the top exponent is read as any other, and is never written.

#if STUBGEN_HAS_aclFloat16ToFloat
float aclFloat16ToFloat(aclFloat16 value) {
    const uint32_t magnitude = value & 0x7fff;
    const float result = magnitude < 0x400 ? magnitude * 0x1p-24f : from_bits((magnitude << kExtraBits) + kExtraBias);
    return value & 0x8000 ? -result : result;
}
#endif

#if STUBGEN_HAS_aclFloatToFloat16
aclFloat16 aclFloatToFloat16(float value) {
    const uint32_t sign = bits_of(value) >> 16 & 0x8000, magnitude = bits_of(value) & 0x7fffffff;
    if (magnitude >= bits_of(65504.0f)) return sign | 0x7bff;
    // Next to 0.5, a float's last place is worth the smallest half, so the addition does the rounding.
    if (magnitude < bits_of(0x1p-14f)) return sign | (bits_of(from_bits(magnitude) + 0.5f) - bits_of(0.5f));
    const uint32_t ties_to_even = 0xfff + (magnitude >> kExtraBits & 1);
    return sign | (magnitude - kExtraBias + ties_to_even) >> kExtraBits;
}
#endif

}  // extern "C"
}  // namespace stubgen_fake
