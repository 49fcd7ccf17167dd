// Archives pass between Weft and NumPy, and a false one is refused.
#include "expect.hpp"

using namespace weft;

TEST_CASE("stored, compressed and zip64 archives load") {
    const Scratch scratch;
    REQUIRE(numpy(R"(
import zipfile
arrays = dict(w=np.arange(6, dtype='>f4').reshape(3, 2).T, repeats=np.arange(300000) % 7)
np.savez('stored', **arrays)
np.savez_compressed('compressed', **arrays)
zipfile.ZIP64_LIMIT = 10
np.savez('zip64', **arrays)
assert b'PK\6\6' in open('zip64.npz', 'rb').read()
)"));
    for (const char* path : {"stored.npz", "compressed.npz", "zip64.npz"}) {
        CAPTURE(path);
        CHECK(npz_names(path) == std::vector<std::string>{"w", "repeats"});
        CHECK(values_of(load_npz<double, 2>(path, "w")) == std::vector<double>{0, 2, 4, 1, 3, 5});
        const auto repeats = load_npz<int, 1>(path, "repeats", allow_cast);
        CHECK(repeats.size() == 300000);
        CHECK(std::ranges::all_of(repeats, [i = 0](int value) mutable { return value == i++ % 7; }));
        CHECK_FAILS((load_npz<int, 2>(path, "w")), ValueError, "array 'w': the array holds float32");
        CHECK_FAILS((load_npz<int, 2>(path, "b")), ValueError,
                    "no array is named 'b'; it has 'w', 'repeats'");
    }
}

TEST_CASE("NumPy reads stored and compressed archives") {
    const Scratch scratch;
    const Array<float, 2> w{{1, 2}, {3, 4}};
    const Array<bool, 1> none_true(shape(100000));
    save_npz("stored.npz", named("w", w), named("b", none_true), named("e", Array<int, 1>()));
    save_npz("compressed.npz", compressed,
             std::vector{named("w", w), named("b", none_true), named("e", Array<int, 1>())});
    CHECK(numpy(R"(
for path, method in ('stored.npz', 0), ('compressed.npz', 8):
    archive = np.load(path)
    assert archive.files == ['w', 'b', 'e'] and archive.zip.getinfo('b.npy').compress_type == method
    assert archive['w'].tolist() == [[1, 2], [3, 4]] and archive['e'].shape == (0,)
    assert archive['b'].tolist() == [False] * 100000
)"));
}

TEST_CASE("a name is only a name") {
    const Scratch scratch;
    std::filesystem::create_directory("folder");
    const std::string name = GENERATE("../up", "layer/w", "a.npy", "größe", "it's \"x\"", "");
    save_npz("folder/a.npz", named("a", Tensor<int>(1)), named(name, Tensor<int>(2)));
    write_file("name", name);
    CHECK(load_npz<int, 0>("folder/a.npz", name)() == 2);
    CHECK(numpy("assert np.load('folder/a.npz').files == ['a', open('name', encoding='utf-8').read()]"));
    CHECK(std::distance(std::filesystem::recursive_directory_iterator("."), {}) == 3);
}

TEST_CASE("names that an archive cannot hold are refused, and the old file stays") {
    const Scratch scratch;
    const Tensor<int> a(1);
    write_file("old", "precious");
    CHECK_FAILS(save_npz("old", named("a", a), named("a", a)), ValueError, "'a' is used twice");
    CHECK_FAILS(save_npz("old", named(std::string("a\0b", 3), a)), ValueError, "null character");
    CHECK_FAILS(save_npz("old", named("\xff", a)), ValueError, "not UTF-8");
    CHECK_FAILS(save_npz("old", named(std::string(65532, 'a'), a)), ValueError, "limit of 65531");
    CHECK_FAILS(save_npz("old", std::vector<NamedArray>()), ValueError, "no array");
    CHECK(contents_of("old") == "precious");
}

TEST_CASE("a size that an archive only claims is never allocated") {
    const Scratch scratch;
    REQUIRE(numpy(R"(
import zipfile
for path, method in ('stored.npz', zipfile.ZIP_STORED), ('compressed.npz', zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(path, 'w', method) as archive:
        with archive.open('a.npy', 'w') as entry:
            np.lib.format.write_array_header_1_0(entry, dict(descr='|u1', fortran_order=False, shape=(2**60,)))
            entry.write(bytes(100000))
        archive.getinfo('a.npy').file_size = 2**61
)"));
    CHECK_THROWS_AS((load_npz<std::uint8_t, 1>("stored.npz", "a")), FormatError);
    CHECK_THROWS_AS((load_npz<std::uint8_t, 1>("compressed.npz", "a")), FormatError);
}

TEST_CASE("a damaged archive is refused") {
    const Scratch scratch;
    save_npz("a.npz", named("a", Array<std::uint8_t, 1>{'d', 'a', 't', 'a'}));
    std::string bytes = contents_of("a.npz");
    write_file("short.npz", bytes.substr(0, bytes.size() / 2));
    write_file("changed.npz", bytes.replace(bytes.find("data"), 4, "date"));
    write_file("empty.npz", "");
    save_npy("a.npy", Tensor<int>(1));
    CHECK_FAILS((load_npz<int, 1>("changed.npz", "a")), FormatError, "CRC");
    CHECK_FAILS(npz_names("short.npz"), FormatError, "truncated");
    CHECK_FAILS(npz_names("empty.npz"), FormatError, "not an .npz archive");
    CHECK_FAILS(npz_names("a.npy"), FormatError, "not an .npz archive");
    CHECK_FAILS(npz_names("absent.npz"), IoError, "No such file");
}
