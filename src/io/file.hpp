// Files on disk: reading one, and replacing one so that a failure leaves the old one whole.
#pragma once

#include <filesystem>
#include <memory>
#include <span>
#include <string>

namespace weft::detail {

/// How errors about `path` begin. Throws `ValueError` if the system would cut the path short.
std::string context_of(std::string_view operation, const std::filesystem::path& path);

/// An open regular file. Every member throws `IoError`.
class File {
public:
    File(std::string context, const std::filesystem::path& path, int open_flags);
    File(const File&) = delete;
    File& operator=(const File&) = delete;
    ~File();

    /// When it was opened.
    std::size_t size() const { return size_; }
    /// Fills `bytes` unless the file ends first, and returns how many it read.
    std::size_t read(std::span<char> bytes) const;
    void write(std::span<const char> bytes) const;
    /// Waits until the contents are on the disk.
    void sync() const;
    /// The whole file, read-only. The mapping outlives this object.
    std::shared_ptr<void> map() const;

private:
    std::string context_;
    int descriptor_;
    std::size_t size_ = 0;
};

/// An empty temporary file beside `target`, which takes its place on `commit` and is otherwise removed.
class Replacement {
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
    std::filesystem::file_status old_;
};

}  // namespace weft::detail
