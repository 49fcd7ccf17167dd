// The library's own Fourier transform, which gives each of many short lines a lane of its vectors.
#pragma once

#include <weft/engine/external.hpp>

namespace weft::detail {

enum class Transform { fft, ifft, rfft, irfft };

/// Whether it takes lines of that length on this processor. The length is that of the real side, if any.
WEFT_EXPORT bool fits_lanes(Transform which, Index length);

/// For an `ExternalFunction` whose lines and results have at most so many elements.
WEFT_EXPORT Index lane_transform_scratch(Index columns);

/// Scales as NumPy does. `roots` holds `exp(-2 pi i k / length)` for each `k`, in the precision of the lines.
WEFT_EXPORT void transform_in_lanes(Transform which, Index length, const void* roots,
                                    const ExternalCall& call);

}  // namespace weft::detail
