// Files on disk: reading one, and replacing one so that a failure leaves the old one whole.
#pragma once

#include <sys/stat.h>

#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <weft/core/build.hpp>

namespace weft::detail {

/// The most to ask of one read or write. macOS refuses 2 GiB, and libzip before 1.10 miscounts 4 GiB.
inline constexpr std::size_t max_piece_bytes = std::size_t{1} << 30;

/// How errors about `path` begin. Throws `ValueError` if the system would cut the path short.
WEFT_EXPORT std::string context_of(std::string_view operation, const std::filesystem::path& path);

/// An open regular file. Every member throws `IoError`.
class WEFT_EXPORT File {
public:
    File(std::string context, const std::filesystem::path& path, int open_flags);
    File(const File&) = delete;
    File& operator=(const File&) = delete;
    ~File();

    /// When it was opened.
    std::size_t size() const { return size_; }
    /// Fills `bytes` unless the file ends first, and returns how many it read.
    std::size_t read(std::span<char> bytes) const;
    /// The same from `offset`. Threads may call it at once.
    std::size_t read_at(std::size_t offset, std::span<char> bytes) const;
    void write(std::span<const char> bytes) const;
    /// The same at `offset`. Processes may write different parts at once.
    void write_at(std::size_t offset, std::span<const char> bytes) const;
    /// Waits until the contents are on the disk.
    void sync() const;
    /// Takes the permissions of `other`, and its owner and group as far as the system allows.
    void take_rights_of(const struct stat& other) const;
    /// The whole file, read-only. The mapping outlives this object.
    std::shared_ptr<void> map() const;

private:
    std::string context_;
    int descriptor_;
    std::size_t size_ = 0;
};

/// An empty temporary file beside `target`, which takes its place on `commit` and is otherwise removed.
class WEFT_EXPORT Replacement {
public:
    Replacement(std::string context, const std::filesystem::path& target);
    Replacement(const Replacement&) = delete;
    Replacement& operator=(const Replacement&) = delete;
    ~Replacement();

    const std::filesystem::path& path() const { return temporary_; }
    void commit();

private:
    std::string context_;
    std::filesystem::path target_;
    std::filesystem::path temporary_;
    std::optional<struct stat> old_;
};

}  // namespace weft::detail
