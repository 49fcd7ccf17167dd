// Reads and replaces files through POSIX.
#include "file.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <random>
#include <weft/core/errors.hpp>

namespace weft::detail {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void fail_system(const std::string& context, int code = errno) {
    fail<IoError>(context, ": ", std::generic_category().message(code));
}

[[noreturn]] void fail_not_regular(const std::string& context) {
    fail<IoError>(context, ": not a regular file");
}

/// A rename would replace a symbolic link itself, where a write goes through it.
fs::path behind_links(fs::path path) {
    std::error_code not_a_link;
    for (fs::path next; next = fs::read_symlink(path, not_a_link), !not_a_link;) {
        path = path.parent_path() / next;
    }
    return path;
}

/// Calls `read_piece(filled, count)` until `bytes` are full or the file ends, and returns how many it read.
std::size_t fill(const std::string& context, std::span<char> bytes, const auto& read_piece) {
    std::size_t filled = 0;
    while (filled < bytes.size()) {
        const ssize_t count = read_piece(filled, std::min(bytes.size() - filled, max_piece_bytes));
        if (count == 0) break;
        if (count < 0 && errno != EINTR) fail_system(context);
        if (count > 0) filled += static_cast<std::size_t>(count);
    }
    return filled;
}

/// Calls `write_piece(written, count)` until all of `bytes` are written.
void drain(const std::string& context, std::span<const char> bytes, const auto& write_piece) {
    for (std::size_t written = 0; written < bytes.size();) {
        const ssize_t count = write_piece(written, std::min(bytes.size() - written, max_piece_bytes));
        if (count < 0 && errno != EINTR) fail_system(context);
        if (count > 0) written += static_cast<std::size_t>(count);
    }
}

}  // namespace

std::string context_of(std::string_view operation, const fs::path& path) {
    if (path.native().find('\0') != std::string::npos) {
        fail<ValueError>(operation, ": the path contains a null character");
    }
    return text_of(operation, ": '", path.native(), "'");
}

// Without O_NONBLOCK, opening a named pipe would wait for its other end.
File::File(std::string context, const fs::path& path, int open_flags)
    : context_(std::move(context)), descriptor_(::open(path.c_str(), open_flags | O_CLOEXEC | O_NONBLOCK)) {
    if (descriptor_ < 0) fail_system(context_);
    struct stat status {};
    if (::fstat(descriptor_, &status) != 0 || !S_ISREG(status.st_mode)) {
        ::close(descriptor_);
        fail_not_regular(context_);
    }
    size_ = static_cast<std::size_t>(status.st_size);
}

File::~File() { ::close(descriptor_); }

std::size_t File::read(std::span<char> bytes) const {
    return fill(context_, bytes, [&](std::size_t filled, std::size_t count) {
        return ::read(descriptor_, &bytes[filled], count);
    });
}

std::size_t File::read_at(std::size_t offset, std::span<char> bytes) const {
    return fill(context_, bytes, [&](std::size_t filled, std::size_t count) {
        return ::pread(descriptor_, &bytes[filled], count, static_cast<off_t>(offset + filled));
    });
}

void File::write(std::span<const char> bytes) const {
    drain(context_, bytes, [&](std::size_t written, std::size_t count) {
        return ::write(descriptor_, &bytes[written], count);
    });
}

void File::write_at(std::size_t offset, std::span<const char> bytes) const {
    drain(context_, bytes, [&](std::size_t written, std::size_t count) {
        return ::pwrite(descriptor_, &bytes[written], count, static_cast<off_t>(offset + written));
    });
}

void File::sync() const {
    if (::fsync(descriptor_) != 0) fail_system(context_);
}

void File::take_rights_of(const struct stat& other) const {
    // Only a privileged user can give a file away, but any member of a group can choose that group.
    constexpr auto same_owner = static_cast<uid_t>(-1);
    for (const uid_t owner : {other.st_uid, same_owner}) {
        if (::fchown(descriptor_, owner, other.st_gid) == 0) break;
    }
    if (::fchmod(descriptor_, other.st_mode & ~mode_t{S_IFMT}) != 0) fail_system(context_);
}

std::shared_ptr<void> File::map() const {
    void* const start = ::mmap(nullptr, size_, PROT_READ, MAP_SHARED, descriptor_, 0);
    if (start == MAP_FAILED) fail_system(context_);
    return {start, [size = size_](void* mapping) { ::munmap(mapping, size); }};
}

Replacement::Replacement(std::string context, const fs::path& target) : context_(std::move(context)) {
    if (struct stat status{}; ::stat(target.c_str(), &status) == 0) {
        if (!S_ISREG(status.st_mode)) fail_not_regular(context_);
        // A rename asks only for the right to change the folder.
        if (::access(target.c_str(), W_OK) != 0) fail_system(context_);
        old_ = status;
    } else if (errno != ENOENT) {
        fail_system(context_);
    }

    target_ = behind_links(target);
    std::random_device random;
    temporary_ = target_.parent_path() / text_of(".weft-", random(), "-", random(), ".tmp");
    const mode_t mode = old_ ? 0600 : 0666;
    const int descriptor = ::open(temporary_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
    if (descriptor < 0) fail_system(context_);
    ::close(descriptor);
}

Replacement::~Replacement() {
    if (!temporary_.empty()) ::unlink(temporary_.c_str());
}

void Replacement::commit() {
    const File file(context_, temporary_, O_WRONLY | O_NOFOLLOW);
    if (old_) file.take_rights_of(*old_);
    file.sync();
    if (::rename(temporary_.c_str(), target_.c_str()) != 0) fail_system(context_);
    temporary_.clear();
}

}  // namespace weft::detail
