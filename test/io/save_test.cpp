// save_npy writes what NumPy reads, and no failed save harms the old file.
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <csignal>
#include <locale>
#include <weft/io/safetensors.hpp>
#include <weft/ops/arithmetic.hpp>

#include "expect.hpp"

using namespace weft;
namespace fs = std::filesystem;

namespace {

template <class... T>
void save_each() {
    (save_npy(std::string(name_of(detail::element_type_of<T>())), Array<T, 2>{{T(0), T(1)}, {T(1), T(1)}}),
     ...);
}

struct GroupedDigits : std::numpunct<char> {
    std::string do_grouping() const override { return "\3"; }
};

/// While one lives, writes past `bytes` fail as they do on a full disk.
class FileSizeLimit {
public:
    explicit FileSizeLimit(rlim_t bytes) : handler_(std::signal(SIGXFSZ, SIG_IGN)) {
        getrlimit(RLIMIT_FSIZE, &before_);
        const rlimit limit{bytes, before_.rlim_max};
        setrlimit(RLIMIT_FSIZE, &limit);
    }
    FileSizeLimit(const FileSizeLimit&) = delete;
    FileSizeLimit& operator=(const FileSizeLimit&) = delete;
    ~FileSizeLimit() {
        setrlimit(RLIMIT_FSIZE, &before_);
        std::signal(SIGXFSZ, handler_);
    }

private:
    void (*handler_)(int);
    rlimit before_{};
};

std::pair<uid_t, gid_t> owners_of(const char* path) {
    struct stat status {};
    REQUIRE(stat(path, &status) == 0);
    return {status.st_uid, status.st_gid};
}

std::vector<gid_t> own_groups() {
    std::vector<gid_t> groups(static_cast<std::size_t>(getgroups(0, nullptr)));
    REQUIRE(getgroups(static_cast<int>(groups.size()), groups.data()) >= 0);
    return groups;
}

auto files_here() { return std::distance(fs::directory_iterator("."), {}); }

}  // namespace

TEST_CASE("NumPy reads every element type") {
    const Scratch scratch;
    save_each<bool, std::int8_t, std::int16_t, std::int32_t, std::int64_t, std::uint8_t, std::uint16_t,
              std::uint32_t, std::uint64_t, float16, float, double, std::complex<float>,
              std::complex<double>>();
    CHECK(numpy(R"(
import os
assert len(os.listdir()) == 14
for name in os.listdir():
    array = np.load(name, mmap_mode='r')
    assert array.dtype.name == name and array.tolist() == [[0, 1], [1, 1]] and array.offset % 64 == 0, name
)"));
    CHECK_FAILS(save_npy("a.npy", Array<bfloat16, 1>{1}), ValueError, "NumPy has no bfloat16");
}

TEST_CASE("NumPy reads expressions, strided views, rank 0 and empty arrays") {
    const Scratch scratch;
    const Array<int, 2> a{{1, 2, 3}, {4, 5, 6}};
    save_npy("lazy.npy", a * 2);
    save_npy("strided.npy", view(a.data() + 2, shape(3, 2), {-1, 3}));
    save_npy("inline.npy", InlineTensor<int, 2>{7, 8});
    save_npy("scalar.npy", Tensor<int>(9));
    save_npy("empty.npy", Array<int, 2>(shape(0, 3)));
    CHECK(numpy(R"(
assert np.load('lazy.npy').tolist() == [[2, 4, 6], [8, 10, 12]]
assert np.load('strided.npy').tolist() == [[3, 6], [2, 5], [1, 4]]
assert np.load('inline.npy').tolist() == [7, 8]
assert np.load('scalar.npy').tolist() == 9
assert np.load('empty.npy').shape == (0, 3)
)"));
}

TEST_CASE("a locale that groups digits does not reach the header") {
    const Scratch scratch;
    const std::locale before = std::locale::global(std::locale(std::locale(), new GroupedDigits));
    save_npy("a.npy", Array<float, 1>(shape(12345)));
    std::locale::global(before);
    CHECK(numpy("assert np.load('a.npy').shape == (12345,)"));
}

TEST_CASE("a save that runs out of room leaves the old file, and nothing else") {
    const Scratch scratch;
    write_file("old", "precious");
    const Array<float, 1> large(shape(100000));
    std::string npy_error;
    std::string npz_error;
    {
        const FileSizeLimit limit(4096);
        npy_error = message_of<IoError>([&] { save_npy("old", large); });
        npz_error = message_of<IoError>([&] { save_npz("old", named("a", large)); });
    }
    CHECK_THAT(npy_error, ContainsSubstring("too large"));
    CHECK_THAT(npz_error, ContainsSubstring("too large"));
    CHECK(contents_of("old") == "precious");
    CHECK(files_here() == 1);
}

TEST_CASE("a save keeps the old file's permissions, and writes through a symbolic link") {
    const Scratch scratch;
    const auto permissions = fs::perms::owner_all | fs::perms::group_read;
    fs::create_directory("folder");
    write_file("folder/real", "old");
    fs::permissions("folder/real", permissions);
    fs::create_symlink("real", "folder/link");
    save_npy("folder/link", Array<int, 1>{5});
    CHECK(load_npy<int, 1>("folder/real")(0) == 5);
    save_npz("folder/link", named("a", Array<int, 1>{6}));
    CHECK(load_npz<int, 1>("folder/real", "a")(0) == 6);
    CHECK(fs::is_symlink("folder/link"));
    CHECK(fs::status("folder/real").permissions() == permissions);
}

TEST_CASE("a save keeps the old file's owner and group") {
    const Scratch scratch;
    write_file("old", "old");
    // Root can give the file to anyone, and another user only to a group of their own.
    for (const gid_t group : own_groups()) {
        if (group != getegid() && chown("old", geteuid(), group) == 0) break;
    }
    const bool given_away = chown("old", 1234, 5678) == 0;
    CAPTURE(given_away);
    const auto before = owners_of("old");
    save_npy("old", Tensor<int>(1));
    CHECK(owners_of("old") == before);
    save_npz("old", named("a", Tensor<int>(1)));
    CHECK(owners_of("old") == before);
}

TEST_CASE("a save replaces only a regular file") {
    const Scratch scratch;
    const Array<int, 1> a{1};
    REQUIRE(mkfifo("pipe", 0600) == 0);
    fs::create_symlink("loop", "loop");
    CHECK_FAILS(save_npy("pipe", a), IoError, "not a regular file");
    CHECK_FAILS(save_npy(".", a), IoError, "not a regular file");
    CHECK_FAILS(save_npy("loop", a), IoError, "symbolic links");
    CHECK_FAILS(save_npy("absent/a.npy", a), IoError, "save_npy: 'absent/a.npy': No such file");
    CHECK(files_here() == 2);
}

TEST_CASE("a full disk leaves the old safetensors file whole") {
    const Scratch scratch;
    save_safetensors("model", named("w", Array<float, 1>{1, 2}));
    const std::string before = contents_of("model");
    std::string message;
    {
        const FileSizeLimit limit(1000);
        message =
            message_of<IoError>([] { save_safetensors("model", named("w", Array<float, 1>(shape(1000)))); });
    }
    CHECK_THAT(message, ContainsSubstring("save_safetensors: 'model'"));
    CHECK(contents_of("model") == before);
    CHECK(files_here() == 1);
}
