// Safetensors files go both ways between Weft and a reader and writer in Python.
#include <future>
#include <numeric>
#include <weft/io/safetensors.hpp>
#include <weft/ops/arithmetic.hpp>
#include <weft/ops/transpose.hpp>

#include "expect.hpp"

using namespace weft;
namespace fs = std::filesystem;

namespace {

/// Runs `program` with `write(path, arrays)` and `read(path)`, which share nothing with Weft's own.
bool with_format(const std::string& program) {
    return numpy(R"(
import json, struct
TYPES = dict(BOOL='bool', I8='int8', I16='int16', I32='int32', I64='int64', U8='uint8', U16='uint16', U32='uint32',
             U64='uint64', F16='float16', BF16='bfloat16', F32='float32', F64='float64', C64='complex64')
def encoded(values, dtype):
    if dtype == 'BF16':
        return (np.asarray(values, '<f4').view('<u4') >> 16).astype('<u2').tobytes()
    return np.asarray(values).astype(TYPES.get(dtype, 'uint8')).tobytes()
def write(path, arrays, misalignment=0, **more):
    header, data = dict(more), b''
    for name, (dtype, values) in arrays.items():
        begin, data = len(data), data + encoded(values, dtype)
        header[name] = dict(data_offsets=[begin, len(data)], shape=np.shape(values), dtype=dtype)
    text = json.dumps(dict(reversed(header.items())), indent=1).encode()
    text += b' ' * ((misalignment - len(text)) % 8)
    open(path, 'wb').write(struct.pack('<Q', len(text)) + text + data)
def read(path):
    contents = open(path, 'rb').read()
    start = 8 + struct.unpack('<Q', contents[:8])[0]
    header = json.loads(contents[8:start])
    metadata = header.pop('__metadata__', None)
    spans = sorted(entry['data_offsets'] for entry in header.values())
    assert [0] + [end for _, end in spans] == [begin for begin, _ in spans] + [len(contents) - start]
    return metadata, {name: (entry['dtype'], tuple(entry['shape']), contents[start:][slice(*entry['data_offsets'])])
                      for name, entry in header.items()}
)" + program);
}

template <class T>
std::string dtype_of() {
    return std::string(name_of(detail::element_type_of<T>()));
}

template <class T>
Array<T, 2> sample() {
    return {{T(0), T(1), T(2)}, {T(3), T(0), T(100)}};
}

void for_each_type(const auto& visit) {
    using Types =
        std::tuple<bool, std::int8_t, std::int16_t, std::int32_t, std::int64_t, std::uint8_t, std::uint16_t,
                   std::uint32_t, std::uint64_t, float16, bfloat16, float, double, std::complex<float>>;
    std::apply([&](auto... each) { (visit(each), ...); }, Types{});
}

}  // namespace

TEST_CASE("every element type of safetensors loads, aligned or not") {
    const Scratch scratch;
    const int misalignment = GENERATE(0, 3);
    REQUIRE(with_format(
        "write('all', {name: (dtype, [[0, 1, 2], [3, 0, 100]]) for dtype, name in TYPES.items()}, " +
        std::to_string(misalignment) + ")"));
    const SafetensorsFile file("all");
    CHECK(file.names().size() == 14);
    CHECK(file.metadata().empty());
    for_each_type([&]<class T>(T) {
        CHECK(file.info(dtype_of<T>()).dtype == dtype_of<T>());
        CHECK(file.info(dtype_of<T>()).shape == std::vector<Index>{2, 3});
        const auto loaded = file.load<T, 2>(dtype_of<T>());
        CHECK(loaded.shape() == shape(2, 3));
        CHECK(values_of(loaded) == values_of(sample<T>()));
        CHECK(file.load<double, 2>(dtype_of<T>(), allow_cast)(1, 2) == (std::same_as<T, bool> ? 1 : 100));
    });
}

TEST_CASE("every element type is saved as the format says, and can be mapped") {
    const Scratch scratch;
    std::vector<NamedArray> arrays;
    for_each_type([&]<class T>(T) { arrays.push_back(named(dtype_of<T>(), sample<T>())); });
    save_safetensors("all", arrays);
    CHECK(with_format(R"(
metadata, arrays = read('all')
assert metadata is None
assert list(arrays.items()) == [(name, (dtype, (2, 3), encoded([0, 1, 2, 3, 0, 100], dtype)))
                                for dtype, name in TYPES.items()]
)"));
    const SafetensorsFile file("all");
    for_each_type(
        [&]<class T>(T) { CHECK(values_of(file.map<T, 2>(dtype_of<T>())) == values_of(sample<T>())); });
}

TEST_CASE("rank 0, empty arrays, expressions and empty files go both ways") {
    const Scratch scratch;
    REQUIRE(with_format(R"(
write('in', dict(first=('F64', np.zeros((0, 3))), byte=('U8', 7), none=('F64', np.zeros((2, 0))), one=('I16', -5)))
write('nothing', {}, __metadata__=None)
)"));
    const SafetensorsFile file("in");
    CHECK(file.names() == std::vector<std::string>{"one", "none", "byte", "first"});
    CHECK(file.load<int, 0>("one")() == -5);
    CHECK(file.load<float, 2>("first", allow_cast).shape() == shape(0, 3));
    CHECK(file.map<double, 2>("none").shape() == shape(2, 0));
    CHECK(SafetensorsFile("nothing").names().empty());

    save_safetensors("out", named("one", file.map<std::uint8_t, 0>("byte")),
                     named("none", file.load<double, 2>("none")),
                     named("lazy", transpose(sample<int>()) + 1));
    save_safetensors("nothing", Parameters<float>());
    CHECK(with_format(R"(
assert read('out')[1] == dict(one=('U8', (), b'\7'), none=('F64', (2, 0), b''),
                              lazy=('I32', (3, 2), encoded([1, 4, 2, 1, 3, 101], 'I32')))
assert read('nothing') == (None, {})
)"));
}

TEST_CASE("names and metadata stay text") {
    const Scratch scratch;
    const std::string odd = std::string("\"},\\ ../\n") + '\0' + "\xc3\xa9\xf0\x9f\xa7\xb5";
    const Array<float, 1> x{1};
    save_safetensors("out", {{odd, odd}, {"format", "pt"}}, named(odd, x), named("", x));
    REQUIRE(with_format(R"(
odd = '"},\\ ../\n\0\xe9\U0001f9f5'
metadata, arrays = read('out')
assert metadata == {odd: odd, 'format': 'pt'} and list(arrays) == [odd, '']
write('in', {odd: ('F32', [2])}, __metadata__={odd: odd})
)"));
    const SafetensorsFile file("in");
    CHECK(file.metadata() == SafetensorsMetadata{{odd, odd}});
    CHECK(file.load<float, 1>(odd)(0) == 2);
}

TEST_CASE("what safetensors cannot hold is refused, and the old file stays") {
    const Scratch scratch;
    write_file("old", "old");
    const NamedArray x = named("x", Array<float, 1>{1});
    const auto called = [&](const std::string& name) { return NamedArray{name, x.row_major}; };
    CHECK_FAILS(save_safetensors("old", x, x), ValueError, "the name 'x' is used twice");
    CHECK_FAILS(save_safetensors("old", called("__metadata__")), ValueError, "keeps the name");
    CHECK_FAILS(save_safetensors("old", x, called("\xed\xa0\x80")), ValueError,
                "the name of array 1 is not UTF-8");
    CHECK_FAILS(save_safetensors("old", {{"key", "\xff"}}, x), ValueError, "the metadata is not UTF-8");
    CHECK_FAILS(save_safetensors("old", called(std::string(100'000'001, 'x'))), ValueError,
                "above the limit");
    CHECK_FAILS(save_safetensors("old", named("z", Array<std::complex<double>, 1>(shape(1)))), ValueError,
                "'z' holds complex128, which the format lacks");
    CHECK(contents_of("old") == "old");
    CHECK_FAILS(save_safetensors("no/folder", x), IoError, "no/folder");
    CHECK_FAILS(SafetensorsFile("missing"), IoError, "SafetensorsFile: 'missing'");
    CHECK_FAILS(SafetensorsFile("."), IoError, "not a regular file");
}

TEST_CASE("an array that is not what the caller wants is refused, and the others still load") {
    const Scratch scratch;
    REQUIRE(with_format(
        "write('in', dict(b=('BF16', [2.0 ** 100]), tiny=('F8_E4M3', [1]), odd=('F32', [1.5])))"));
    const SafetensorsFile file("in");
    CHECK_FAILS((file.load<float, 1>("c")), ValueError, "no array is named 'c'; it has 'odd', 'tiny', 'b'");
    CHECK_FAILS(file.info("c"), ValueError, "no array is named 'c'");
    CHECK_FAILS((file.load<float, 2>("b")), ShapeError, "array 'b': the array has shape (1,)");
    CHECK_FAILS((file.map<bfloat16, 2>("b")), ShapeError, "not rank 2");
    CHECK_FAILS((file.load<float16, 1>("b")), ValueError, "allow_cast");
    CHECK_FAILS((file.map<float, 1>("b")), ValueError, "holds bfloat16, not float32");
    CHECK_FAILS((file.map<float, 1>("odd")), ValueError, "not aligned; load can convert it");
    CHECK_FAILS((file.load<float, 1>("tiny", allow_cast)), FormatError, "the type F8_E4M3 is not supported");
    CHECK(file.info("tiny").dtype == "F8_E4M3");
    CHECK(file.load<float, 1>("b")(0) == 0x1p100F);
    CHECK(file.load<int, 1>("odd", allow_cast)(0) == 1);
}

TEST_CASE("unknown fields are skipped, and any byte but 0 is true") {
    const Scratch scratch;
    write_file("in", safetensors_bytes(R"({"a":{"dtype":"BOOL","new":{"shape":[-1.5,null,"x"]},"shape":[2],)"
                                       R"("data_offsets":[0,2]}})",
                                       std::string("\0\2", 2)));
    const SafetensorsFile file("in");
    CHECK(values_of(file.load<int, 1>("a")) == std::vector{0, 1});
    CHECK_FAILS((file.map<bool, 1>("a")), ValueError, "neither 0 nor 1");
}

TEST_CASE("threads convert a large array of one file at once") {
    const Scratch scratch;
    REQUIRE(with_format("write('in', dict(a=('I32', np.arange(300007))), 1)"));
    const SafetensorsFile file("in");
    std::vector<double> expected(300007);
    std::iota(expected.begin(), expected.end(), 0);
    const auto is_right = [&] { return values_of(file.load<double, 1>("a")) == expected; };
    auto other = std::async(std::launch::async, is_right);
    CHECK(is_right());
    CHECK(other.get());
}

TEST_CASE("an open file and its views outlive a save to its path") {
    const Scratch scratch;
    save_safetensors("model", named("w", Array<float, 1>{1, 2}));
    const SafetensorsFile file("model");
    const auto mapped = SafetensorsFile("model").map<float, 1>("w");
    save_safetensors("model", named("v", mapped), named("w", mapped * 2));
    CHECK(values_of(mapped) == std::vector<float>{1, 2});
    CHECK(values_of(file.load<float, 1>("w")) == std::vector<float>{1, 2});
    CHECK(values_of(SafetensorsFile("model").load<float, 1>("w")) == std::vector<float>{2, 4});
}

TEST_CASE("parameters are saved in their shapes, and loaded in place") {
    const Scratch scratch;
    Array<float, 2> w = sample<float>();
    Tensor<float> b = 5.0F;
    Parameters<float> saved;
    saved.add("w", w);
    saved.add("b", b);
    save_safetensors("out", saved);
    REQUIRE(with_format(R"(
assert read('out')[1] == dict(w=('F32', (2, 3), encoded([0, 1, 2, 3, 0, 100], 'F32')), b=('F32', (), encoded(5, 'F32')))
write('in', dict(b=('F64', -1), unused=('I8', [1]), w=('BF16', np.ones((2, 3)))))
)"));
    SafetensorsFile("in").load(saved, allow_cast);
    CHECK(values_of(w) == std::vector<float>(6, 1));
    CHECK(b() == -1);
    SafetensorsFile("out").load(saved);
    CHECK(values_of(w) == values_of(sample<float>()));
    CHECK(b() == 5);
}

TEST_CASE("no parameter is written unless all can be") {
    const Scratch scratch;
    Array<float, 1> first{1};
    Array<float, 2> second(shape(2, 3));
    Parameters<float> parameters;
    parameters.add("first", first);
    parameters.add("second", second);
    const auto opened_with = [](const NamedArray& array) {
        save_safetensors("in", named("first", Array<float, 1>{2}), array);
        return SafetensorsFile("in");
    };
    CHECK_FAILS(opened_with(named("other", second)).load(parameters), ValueError,
                "no array is named 'second'");
    CHECK_FAILS(opened_with(named("second", transpose(second))).load(parameters), ShapeError,
                "array 'second': the array has shape (3, 2), but the parameter has (2, 3)");
    CHECK_FAILS(opened_with(named("second", sample<double>())).load(parameters), ValueError, "allow_cast");

    const SafetensorsFile file = opened_with(named("second", second));
    fs::resize_file("in", fs::file_size("in") - 1);
    CHECK_FAILS(file.load(parameters), FormatError, "truncated since it was opened");
    CHECK_FAILS((file.load<float, 2>("second")), FormatError, "truncated since it was opened");
    CHECK_FAILS((file.map<float, 2>("second")), FormatError, "truncated since it was opened");
    CHECK(first(0) == 1);
}
