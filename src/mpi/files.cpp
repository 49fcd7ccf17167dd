// Reads and writes each process's block of one .npy file.
#include <fcntl.h>

#include <algorithm>
#include <cstring>
#include <weft/engine/memory.hpp>

#include "core/axes.hpp"
#include "io/arrays.hpp"
#include "io/elements.hpp"
#include "io/file.hpp"
#include "io/npy_header.hpp"
#include "mpi/sharding.hpp"

namespace weft::detail {
namespace {

/// Keeps the buffers of a load that converts or reorders within the L2 cache.
constexpr Index most_piece_elements = 1 << 15;

/// The process that makes the file, and puts it in place.
constexpr int file_keeper = 0;

/// Elements of a block that are adjacent in the file. Positions are flat, and in elements.
struct Piece {
    Index in_file;
    Index in_store;  // if the file is in row-major order too
    Index count;
};

/// Visits this process's block in the order of the file, in pieces of at most `longest`.
void for_each_piece(const Sharding& sharding, bool fortran_order, Index longest,
                    const std::function<void(const Piece&)>& visit) {
    if (sharding.local_extents.contains(0)) return;
    const Index axis = sharding.options.axis;
    Index outer = sharding.extents.part(0, axis).product();
    Index inner = sharding.extents.part(axis + 1, sharding.extents.size()).product();
    if (fortran_order) std::swap(outer, inner);
    const Index length = sharding.local_extents[axis] * inner;
    for (Index run = 0; run < outer; ++run) {
        const Index in_file = (run * sharding.extents[axis] + sharding.first) * inner;
        const Index in_store = (run * sharding.stored_extents[axis] + sharding.options.halo) * inner;
        for (Index done = 0; done < length; done += longest) {
            visit({in_file + done, in_store + done, std::min(longest, length - done)});
        }
    }
}

/// Takes the elements of a block in Fortran's order, and stores each in its row-major place.
class FortranScatter {
public:
    FortranScatter(const Sharding& sharding, char* stored) : size_(size_of(sharding.type)), first_(stored) {
        Index byte_stride = size_;
        for (Index axis = sharding.extents.size(); axis-- > 0;) {
            extents_.push_back(sharding.local_extents[axis]);
            byte_strides_.push_back(byte_stride);
            index_.push_back(0);
            if (axis == sharding.options.axis) halo_bytes_ = sharding.options.halo * byte_stride;
            byte_stride *= sharding.stored_extents[axis];
        }
    }

    void store_next(const char* elements, Index count) {
        for (Index k = 0; k < count; ++k, advance(index_, extents_)) {
            std::memcpy(first_ + halo_bytes_ + offset_by(index_, byte_strides_.begin()), elements + k * size_,
                        static_cast<std::size_t>(size_));
        }
    }

private:
    Index size_;
    char* first_;
    Index halo_bytes_ = 0;
    PerAxis extents_, byte_strides_, index_;  // from the last axis to the first
};

std::size_t bytes_in(ElementType type, Index count) {
    return static_cast<std::size_t>(count * size_of(type));
}

void read_block(const std::string& context, const File& file, const NpyHeader& header,
                const Sharding& sharding, char* stored) {
    const bool converts = header.type != sharding.type;
    const auto unconverted = allocate(most_piece_elements, bytes_in(header.type, 1));
    const auto unordered = allocate(most_piece_elements, bytes_in(sharding.type, 1));
    FortranScatter scatter(sharding, stored);
    const Index longest = converts || header.fortran_order ? most_piece_elements : Index{max_piece_bytes};
    for_each_piece(sharding, header.fortran_order, longest, [&](const Piece& piece) {
        char* const elements = header.fortran_order ? static_cast<char*>(unordered.get())
                                                    : stored + bytes_in(sharding.type, piece.in_store);
        const std::span bytes(converts ? static_cast<char*>(unconverted.get()) : elements,
                              bytes_in(header.type, piece.count));
        if (file.read_at(header.data_offset + bytes_in(header.type, piece.in_file), bytes) < bytes.size()) {
            fail<FormatError>(context, ": truncated: the file was shortened while it was read");
        }
        make_native(header.type, header.swapped, bytes);
        if (converts) convert_elements(header.type, bytes.data(), sharding.type, elements, piece.count);
        if (header.fortran_order) scatter.store_next(elements, piece.count);
    });
}

}  // namespace

void read_shard(const std::filesystem::path& path, const Sharding& sharding, void* stored, bool may_cast) {
    constexpr const char* operation = "load_npy";
    const std::string settings = text_of(" from '", path.native(), may_cast ? "' with allow_cast" : "'");
    std::string context;
    std::optional<File> file;
    NpyHeader header;
    // No block is overwritten until every process has found the file good.
    sharding.team->agree(call_on(operation, sharding, settings), [&] {
        context = context_of(operation, path);
        file.emplace(context, path, O_RDONLY);
        header =
            read_header({context, file->size(), [&](std::span<char> bytes) { return file->read(bytes); }});
        check_wanted(context, header.type, header.extents,
                     {sharding.type, sharding.extents.size(), may_cast});
        if (header.extents != sharding.extents) {
            fail<ShapeError>(context, ": the array has shape ", header.extents, ", not ", sharding.extents);
        }
    });
    sharding.team->agree({operation},
                         [&] { read_block(context, *file, header, sharding, static_cast<char*>(stored)); });
}

void write_shard(const std::filesystem::path& path, const Sharding& sharding, const void* stored) {
    constexpr const char* operation = "save_npy";
    const Team& team = *sharding.team;
    std::string context, header;
    std::optional<Replacement> replacement;
    team.agree(call_on(operation, sharding, text_of(" to '", path.native(), "'")), [&] {
        context = context_of(operation, path);
        header = header_for(context, sharding.type, sharding.extents);
        if (team.process() == file_keeper) replacement.emplace(context, path);
    });

    const std::string temporary =
        team.broadcast(replacement ? replacement->path().native() : "", file_keeper);
    team.agree({operation}, [&] {
        const File file(context, temporary, O_WRONLY | O_NOFOLLOW);
        if (replacement) file.write(header);
        for_each_piece(sharding, false, Index{max_piece_bytes}, [&](const Piece& piece) {
            file.write_at(header.size() + bytes_in(sharding.type, piece.in_file),
                          {static_cast<const char*>(stored) + bytes_in(sharding.type, piece.in_store),
                           bytes_in(sharding.type, piece.count)});
        });
        // Each machine has its own cache, and may learn only now that the disk is full.
        file.sync();
    });
    team.agree({operation}, [&] {
        if (replacement) replacement->commit();
    });
}

}  // namespace weft::detail
