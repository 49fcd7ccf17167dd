// What must hold for any bytes given to the safetensors header parser. Both fuzzers check it.
#pragma once

#include <algorithm>
#include <weft/core/errors.hpp>

#include "header_laws.hpp"
#include "io/safetensors_header.hpp"

/// A file is refused with a `FormatError`, or each byte of its data belongs to just one array, whose shape
/// agrees, and its text survives rewriting.
inline Verdict judge_safetensors(std::string_view bytes) {
    using namespace weft::detail;
    SafetensorsHeader header;
    try {
        header = parse_safetensors("header", bytes);
    } catch (const weft::FormatError&) {
        return Verdict::refused;
    }
    if (header.data_offset > bytes.size() || header.names.size() != header.entries.size())
        return Verdict::unsound;
    std::vector<int> owners(bytes.size() - header.data_offset);
    std::vector<weft::NamedArray> emptied;
    for (const std::string& name : header.names) {
        const auto& [type, extents, begin, end] = header.entries.at(name);
        if (extents.size() > max_rank || begin > end || end > owners.size() ||
            static_cast<std::size_t>(PerAxis(extents).product() * type->bits) != 8 * (end - begin))
            return Verdict::unsound;
        for (std::size_t at = begin; at < end; ++at) ++owners[at];
        emptied.push_back({name, {{}, {0}, {1}}});
    }
    const SafetensorsHeader again =
        parse_safetensors("header", lay_out_safetensors("header", header.metadata, emptied).header);
    const bool sound = std::ranges::count(owners, 1) == std::ssize(owners) && again.names == header.names &&
                       again.metadata == header.metadata;
    return sound ? Verdict::sound : Verdict::unsound;
}
