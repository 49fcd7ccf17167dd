// Archives pass between Weft and NumPy, and a false one is refused.
#include <future>
#include <sstream>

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

TEST_CASE("a name is saved exactly if Python takes it for UTF-8") {
    const Scratch scratch;
    REQUIRE(numpy(R"(
leads = 0x7f, 0x80, 0xbf, 0xc0, 0xc1, 0xc2, 0xdf, 0xe0, 0xe1, 0xed, 0xee, 0xef, 0xf0, 0xf1, 0xf4, 0xf5, 0xf8, 0xff
seconds = 0x41, 0x80, 0x8f, 0x90, 0x9f, 0xa0, 0xbf, 0xc0
tails = b'', b'A', b'\x80', b'\xbf', b'\x80A', b'\x80\x80', b'\xbf\xbf', b'\x80\x80\x80'
names = [bytes([lead]) for lead in leads]
names += [bytes([lead, second]) + tail for lead in leads for second in seconds for tail in tails]
for path, valid in ('valid', True), ('invalid', False):
    chosen = [name for name in names if (name.decode(errors='ignore').encode() == name) == valid]
    open(path, 'wb').write(b'\n'.join(chosen))
)"));
    const Tensor<int> a(1);
    std::istringstream invalid(contents_of("invalid"));
    for (std::string name; std::getline(invalid, name);) {
        CHECK_FAILS(save_npz("a.npz", named("x" + name, a)), ValueError, "not UTF-8 text after 'x");
    }
    std::istringstream valid(contents_of("valid"));
    std::vector<NamedArray> arrays;
    for (std::string name; std::getline(valid, name);) arrays.push_back(named(name, a));
    save_npz("a.npz", arrays);
    CHECK(numpy("assert np.load('a.npz').files == open('valid', encoding='utf-8').read().split('\\n')"));
}

TEST_CASE("a repeated name is listed once, and loads what NumPy loads") {
    const Scratch scratch;
    REQUIRE(numpy(R"(
import warnings, zipfile
warnings.simplefilter('ignore')
for number, name in enumerate(['loss.npy', 'bare', 'step.npy', 'loss.npy', 'bare', 'bare.npy', 'loss.npy']):
    with zipfile.ZipFile('a.npz', 'a') as archive, archive.open(name, 'w') as entry:
        np.save(entry, np.int32(number))
assert list(dict(np.load('a.npz')).items()) == [('loss', 6), ('bare', 4), ('step', 2)]
)"));
    const NpzFile file("a.npz");
    CHECK(npz_names("a.npz") == std::vector<std::string>{"loss", "bare", "step"});
    CHECK(file.names() == npz_names("a.npz"));
    CHECK(load_npz<int, 0>("a.npz", "loss")() == 6);
    CHECK(load_npz<int, 0>("a.npz", "bare")() == 4);
    CHECK(file.load<int, 0>("loss")() == 6);
}

TEST_CASE("saves of the same arrays are the same bytes, dated as NumPy dates them") {
    const Scratch scratch;
    const Array<int, 1> a{1, 2, 3};
    for (const std::string round : {"1", "2"}) {
        save_npz("stored" + round, named("a", a), named("b", a));
        save_npz("compressed" + round, compressed, named("a", a), named("b", a));
    }
    CHECK(contents_of("stored1") == contents_of("stored2"));
    CHECK(contents_of("compressed1") == contents_of("compressed2"));
    CHECK(numpy(R"(
for path in 'stored1', 'compressed1':
    for entry in np.load(path).zip.infolist():
        assert entry.date_time == (1980, 1, 1, 0, 0, 0) and entry.extra == b''
)"));
}

TEST_CASE("an NpzFile loads every array from one opening, on any thread") {
    const Scratch scratch;
    REQUIRE(numpy("np.savez_compressed('a', **{str(i): np.array([i, -i], 'i4') for i in range(2000)})"));
    const NpzFile file("a.npz");
    save_npz("a.npz", named("other", Tensor<int>(1)));
    const auto count_right = [&] {
        return std::ranges::count_if(file.names(), [&](const std::string& name) {
            return values_of(file.load<int, 1>(name)) == std::vector{std::stoi(name), -std::stoi(name)};
        });
    };
    auto beside = std::async(std::launch::async, count_right);
    CHECK(count_right() == 2000);
    CHECK(beside.get() == 2000);
}

TEST_CASE("an NpzFile refuses what load_npz does, and stays usable") {
    const Scratch scratch;
    REQUIRE(numpy("np.savez('a', w=np.array([[1.5, 2], [3, 4]], order='F'))"));
    const NpzFile file("a.npz");
    CHECK_FAILS((file.load<int, 2>("w")), ValueError, "NpzFile: 'a.npz', array 'w': the array holds float64");
    CHECK_FAILS((file.load<double, 1>("w")), ShapeError, "not rank 1");
    CHECK_FAILS((file.load<double, 2>("b")), ValueError, "no array is named 'b'; it has 'w'");
    CHECK(values_of(file.load<int, 2>("w", allow_cast)) == std::vector{1, 2, 3, 4});
    CHECK_FAILS(NpzFile("absent.npz"), IoError, "No such file");
}

// Hidden, because it needs 9 GiB of memory, 5 GiB of disk and a minute or two.
TEST_CASE("a compressed array over 4 GiB passes both ways", "[.huge]") {
    const Scratch scratch;
    // At level 0 the file is as large as the array, so one read could fill it.
    REQUIRE(numpy(R"(
import zipfile
a = np.zeros(2**32 + 2**20, 'u1')
a[0], a[2**32], a[-1] = 1, 2, 3
with zipfile.ZipFile('a.npz', 'w', zipfile.ZIP_DEFLATED, compresslevel=0) as archive:
    with archive.open('a.npy', 'w', force_zip64=True) as entry:
        np.save(entry, a)
)"));
    const auto a = load_npz<std::uint8_t, 1>("a.npz", "a");
    CHECK(a(Index{1} << 32) == 2);
    save_npz("a.npz", compressed, named("a", a), named("after", Tensor<int>(4)));
    CHECK(numpy(R"(
archive = np.load('a.npz')
a = archive['a']
assert a.size == 2**32 + 2**20 and np.count_nonzero(a) == 3
assert (a[0], a[2**32], a[-1], archive['after']) == (1, 2, 3, 4)
)"));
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
