// Views with random layouts, so that one expression type meets every kind of stride.
#pragma once

#include "support/check.hpp"
#include "support/draw.hpp"

namespace support {

/// A view of `values` in a buffer of its own. The gaps hold 99, so that reading one shows.
template <class T, std::size_t Rank>
weft::ArrayView<T, Rank> scattered(const Plain& values, Draw& draw) {
    const Placement placement = draw.placement(values.extents);
    const auto buffer = std::make_shared<weft::Array<T, 1>>(weft::shape(placement.size));
    std::fill(buffer->begin(), buffer->end(), static_cast<T>(99));
    const auto result =
        weft::detail::owning_view(buffer->data() + placement.offset, as_shape<Rank>(values.extents),
                                  as_array<Rank>(placement.strides), buffer);
    const double* next = values.values.data();
    for (T& element : result) element = static_cast<T>(*next++);
    return result;
}

}  // namespace support
