// What must hold for any bytes given to the .npy header parser. Both fuzzers check it.
#pragma once

#include "io/elements.hpp"
#include "io/npy_header.hpp"

/// Parses the header of a file whose contents are `bytes`.
inline weft::detail::NpyHeader parse_header(std::string_view bytes, std::uint64_t claimed_size) {
    return weft::detail::read_header({"header", claimed_size, [&](std::span<char> into) {
                                          const std::size_t count = bytes.copy(into.data(), into.size());
                                          bytes.remove_prefix(count);
                                          return count;
                                      }});
}

enum class Verdict { refused, sound, unsound };

/// A header is refused with a `FormatError`, or it describes data within the file and survives rewriting.
inline Verdict judge_header(std::string_view bytes) {
    using namespace weft::detail;
    NpyHeader header;
    try {
        header = parse_header(bytes, bytes.size());
    } catch (const weft::FormatError&) {
        return Verdict::refused;
    }
    const auto count = static_cast<std::size_t>(header.extents.product());
    const NpyHeader again = parse_header(header_for("header", header.type, header.extents), UINT64_MAX);
    const bool sound = header.data_bytes == count * traits_of(header.type).size &&
                       header.data_offset + header.data_bytes <= bytes.size() &&
                       header.extents.size() <= weft::Index{max_rank} && again.type == header.type &&
                       again.extents == header.extents && again.data_offset % 64 == 0;
    return sound ? Verdict::sound : Verdict::unsound;
}
