// load_npy, map_npy and npy_info read what NumPy writes, and refuse the rest by name.
#include <sys/stat.h>

#include <sstream>

#include "expect.hpp"
#include "io/descr.hpp"

using namespace weft;

namespace {

template <class T>
void check_every_layout(const std::string& dtype) {
    CAPTURE(dtype);
    std::vector<T> expected;
    for (int i = 0; i < 24; ++i) {
        if constexpr (detail::ComplexElement<T>) {
            expected.push_back(detail::convert<T>(std::complex<double>(i, -2 * i)));
        } else {
            expected.push_back(detail::convert<T>(i));
        }
    }
    for (const char* layout : {"-C-little", "-C-big", "-F-little", "-F-big"}) {
        CAPTURE(layout);
        const auto loaded = load_npy<T, 3>(dtype + layout);
        CHECK(loaded.shape() == shape(2, 3, 4));
        CHECK(std::ranges::equal(loaded, expected));
        CHECK(npy_info(dtype + layout).dtype == dtype);
    }
    CHECK(std::ranges::equal(map_npy<T, 3>(dtype + "-C-little"), expected));
    CHECK(std::ranges::equal(map_npy<T, 3>(dtype + "-F-little"), expected));
}

std::string of_shape(const std::string& shape, const std::string& data = "") {
    return npy_bytes("{'descr': '|u1', 'fortran_order': False, 'shape': " + shape + "}", data);
}

}  // namespace

TEST_CASE("every element type loads in both byte orders and both element orders") {
    const Scratch scratch;
    REQUIRE(numpy(R"(
for code in 'b1 i1 i2 i4 i8 u1 u2 u4 u8 f2 f4 f8 c8 c16'.split():
    values = np.arange(24).reshape(2, 3, 4) * (1 - 2j if code[0] == 'c' else 1)
    for order in 'CF':
        for name, mark in ('little', '<'), ('big', '>'):
            with open(f'{np.dtype(code).name}-{order}-{name}', 'wb') as file:
                np.save(file, values.astype(mark + code, order=order))
)"));
    check_every_layout<bool>("bool");
    check_every_layout<std::int8_t>("int8");
    check_every_layout<std::int16_t>("int16");
    check_every_layout<std::int32_t>("int32");
    check_every_layout<std::int64_t>("int64");
    check_every_layout<std::uint8_t>("uint8");
    check_every_layout<std::uint16_t>("uint16");
    check_every_layout<std::uint32_t>("uint32");
    check_every_layout<std::uint64_t>("uint64");
    check_every_layout<float16>("float16");
    check_every_layout<float>("float32");
    check_every_layout<double>("float64");
    check_every_layout<std::complex<float>>("complex64");
    check_every_layout<std::complex<double>>("complex128");
}

TEST_CASE("a type has every spelling that NumPy gives it, and no other") {
    const Scratch scratch;
    // What this NumPy refuses may be another release's word, so only codes are expected to be refused.
    REQUIRE(numpy(R"py(
import string, warnings
warnings.simplefilter('ignore')
supported = [np.dtype(code).name for code in 'b1 i1 i2 i4 i8 u1 u2 u4 u8 f2 f4 f8 c8 c16'.split()]
words = [word for word in np.sctypeDict if isinstance(word, str)] + ['bfloat16', 'float8', '']
sizes = '', '0', '1', '2', '3', '4', '8', '16', '08', '+8', ' 8', '-8', '8 '
codes = [letter + size for letter in string.ascii_letters + '?' for size in sizes]
plain = [order + code for order in ('', '<', '>', '=', '|', '!') for code in words + codes]
with open('cases', 'w') as cases:
    for descr in plain + ['()f8', '>()f8', '()>i2', '>()>H', '<()>f8', '() float32', '()<single', '()']:
        try:
            dtype = np.dtype(descr)
        except (TypeError, ValueError, SyntaxError):
            if descr.lstrip('<>=|') not in ('n', 'N'):
                print(descr, 'refused', sep='\n', file=cases)
            continue
        meaning = dtype.name + ('' if dtype.isnative else ' swapped') if dtype.name in supported else 'refused'
        print(descr, meaning, sep='\n', file=cases)
)py"));
    std::istringstream cases(contents_of("cases"));
    int accepted = 0;
    for (std::string text, meaning; std::getline(cases, text) && std::getline(cases, meaning);) {
        CAPTURE(text);
        const auto descr = detail::parse_descr(text);
        accepted += descr ? 1 : 0;
        CHECK((descr ? detail::text_of(name_of(descr->type), descr->swapped ? " swapped" : "") : "refused") ==
              meaning);
    }
    CHECK(accepted > 200);
}

TEST_CASE("a header may spell its type in any of NumPy's ways") {
    const Scratch scratch;
    const std::string descr = GENERATE("'float64'", "'<d'", "'>d'", "'?'", "'>h'", "'intc'", "u'<f4'");
    write_file("descr", descr);
    REQUIRE(numpy("np.array([1, 0], eval(open('descr').read())).tofile('data')"));
    write_file("a.npy", npy_bytes("{'descr': " + descr + ", 'fortran_order': False, 'shape': (2,)}",
                                  contents_of("data")));
    REQUIRE(numpy("assert np.load('a.npy').tolist() == [1, 0]"));
    CHECK(values_of(load_npy<double, 1>("a.npy")) == std::vector{1.0, 0.0});
}

TEST_CASE("every format version loads, as do rank 0, rank 16 and empty arrays") {
    const Scratch scratch;
    REQUIRE(numpy(R"(
for major in 1, 2, 3:
    with open(f'v{major}.npy', 'wb') as file:
        np.lib.format.write_array(file, np.array([1.5, -2]), version=(major, 0))
np.save('scalar', np.float32(7))
np.save('empty', np.zeros((2, 0, 3)))
np.save('deep', np.ones((1,) * 16))
np.save('fortran', np.zeros((2, 5), 'i2', order='F'))
)"));
    for (const char* path : {"v1.npy", "v2.npy", "v3.npy"}) {
        CHECK(values_of(load_npy<double, 1>(path)) == std::vector{1.5, -2.0});
    }
    CHECK(load_npy<float, 0>("scalar.npy")() == 7);
    CHECK(map_npy<float, 0>("scalar.npy")() == 7);
    CHECK(load_npy<double, 3>("empty.npy").shape() == shape(2, 0, 3));
    CHECK(map_npy<double, 3>("empty.npy").shape() == shape(2, 0, 3));
    CHECK(*load_npy<double, 16>("deep.npy").data() == 1);
    CHECK(npy_info("fortran.npy").shape == std::vector<Index>{2, 5});
    CHECK(npy_info("fortran.npy").fortran_order);
}

TEST_CASE("headers from Python 2 and from other writers load") {
    const Scratch scratch;
    write_file("a.npy", GENERATE(of_shape("(1L, 2L)", "\3\4"), of_shape("( 1,2, ) ,", "\3\4 and more"),
                                 npy_bytes(R"({"shape":(1,2),"fortran_order":False,"descr":"u1"})", "\3\4")));
    REQUIRE(numpy("assert np.load('a.npy').tolist() == [[3, 4]]"));
    CHECK(values_of(load_npy<int, 2>("a.npy")) == std::vector{3, 4});
}

TEST_CASE("a load converts only where no value can change, unless it is allowed to cast") {
    const Scratch scratch;
    REQUIRE(numpy(R"(
for code in 'i1 u1 i2 i4 i8 f2'.split():
    np.save(code, np.array([100], code))
np.save('f8', np.array([-2.75, 1e30, np.nan]))
np.save('c8', np.array([1 + 2j], 'c8'))
)"));
    CHECK(load_npy<std::int16_t, 1>("u1.npy")(0) == 100);
    CHECK(load_npy<bfloat16, 1>("u1.npy")(0) == 100);
    CHECK(load_npy<float, 1>("i2.npy")(0) == 100);
    CHECK(load_npy<double, 1>("i4.npy")(0) == 100);
    CHECK(load_npy<std::complex<float>, 1>("f2.npy")(0) == 100.0F);
    CHECK_FAILS((load_npy<std::int8_t, 1>("u1.npy")), ValueError,
                "uint8, not all of whose values fit in int8");
    CHECK_FAILS((load_npy<std::uint64_t, 1>("i1.npy")), ValueError, "uint64");
    CHECK_FAILS((load_npy<bool, 1>("u1.npy")), ValueError, "bool");
    CHECK_FAILS((load_npy<float, 1>("i4.npy")), ValueError, "int32");
    CHECK_FAILS((load_npy<double, 1>("i8.npy")), ValueError, "int64");
    CHECK_FAILS((load_npy<bfloat16, 1>("f2.npy")), ValueError, "bfloat16");
    CHECK_FAILS((load_npy<float, 1>("f8.npy")), ValueError, "allow_cast");
    CHECK_FAILS((load_npy<double, 1>("c8.npy")), ValueError, "complex64");
    CHECK_FAILS((load_npy<double, 2>("f8.npy")), ShapeError, "shape (3,), of rank 1, not rank 2");

    CHECK(values_of(load_npy<std::int8_t, 1>("f8.npy", allow_cast)) == std::vector<std::int8_t>{-2, 127, 0});
    CHECK(load_npy<float, 1>("c8.npy", allow_cast)(0) == 1);
}

TEST_CASE("any byte but 0 is a true bool") {
    const Scratch scratch;
    REQUIRE(numpy("np.save('a', np.array([0, 1, 2, 255], 'u1').view(bool))"));
    CHECK(values_of(load_npy<int, 1>("a.npy")) == std::vector{0, 1, 1, 1});
    CHECK_FAILS((map_npy<bool, 1>("a.npy")), ValueError, "neither 0 nor 1");
}

TEST_CASE("a mapping is read-only, and outlives its view and the file's replacement") {
    const Scratch scratch;
    save_npy("a.npy", Array<float, 1>{1, 2});
    const auto expression = detail::lazy(map_npy<float, 1>("a.npy"));
    save_npy("a.npy", Array<float, 1>{3});
    CHECK(values_of(eval(expression)) == std::vector<float>{1, 2});
    STATIC_REQUIRE(std::same_as<decltype(map_npy<float, 1>("")), ArrayView<const float, 1>>);
}

TEST_CASE("a file that needs converting cannot be mapped") {
    const Scratch scratch;
    REQUIRE(numpy("np.save('big', np.ones(2, '>f4'))"));
    write_file("odd.npy", npy_bytes("{'descr':'<f4','fortran_order':False,'shape':()}", "1234"));
    CHECK_FAILS((map_npy<float, 1>("big.npy")), ValueError, "byte order");
    CHECK_FAILS((map_npy<double, 1>("big.npy")), ValueError, "float32, not float64");
    CHECK_FAILS((map_npy<float, 2>("big.npy")), ShapeError, "rank 2");
    CHECK_FAILS((map_npy<float, 0>("odd.npy")), ValueError, "not aligned");
}

TEST_CASE("a file cut short anywhere is a FormatError") {
    const Scratch scratch;
    const std::string whole = of_shape("(4,)", "1234");
    for (std::size_t length = 0; length < whole.size(); ++length) {
        write_file("a.npy", whole.substr(0, length));
        CHECK_THROWS_AS((load_npy<std::uint8_t, 1>("a.npy")), FormatError);
        CHECK_THROWS_AS((map_npy<std::uint8_t, 1>("a.npy")), FormatError);
    }
}

TEST_CASE("a damaged header is refused with its cause, before any allocation") {
    const Scratch scratch;
    const std::pair<std::string, std::string> cases[] = {
        {of_shape("(1000000000000000000,)"), "truncated"},
        {of_shape("(4294967296, 4294967296)"), "overflows"},
        {of_shape("(0, 4294967296, 4294967296)"), "overflows"},
        {of_shape("(99999999999999999999,)"), "overflows"},
        {of_shape("(-1,)"), "negative"},
        {of_shape("(1)", "1"), "expected ','"},
        {of_shape("(1.5,)"), "expected ','"},
        {of_shape("(1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1)", "1"), "limit of 16"},
        {of_shape("(1,)" + std::string(10000, ' '), "1"), "limit of 10000"},
        {of_shape("(), 'shape': ()", "1"), "repeated"},
        {npy_bytes("{'descr': '<f4', 'shape': ()}"), "no 'fortran_order'"},
        {std::string("\x93NUMPY\2\0\xff\xff\xff\xff", 12), "limit of 10000"},
        {std::string("\x93NUMPY\4\0\0\0", 10), "version 4.0"},
        {"1,2,3\n4,5,6\n", "not a .npy file"},
    };
    for (const auto& damaged : cases) {
        write_file("a.npy", damaged.first);
        CHECK_FAILS((load_npy<std::uint8_t, 1>("a.npy")), FormatError, damaged.second);
    }
}

TEST_CASE("what is not an array of numbers is refused as what it is") {
    const Scratch scratch;
    REQUIRE(numpy(R"(
np.save('object', np.array([None]))
np.save('text', np.array(['a']))
np.save('bytes', np.array([b'a']))
np.save('record', np.zeros(1, [('x', 'f4')]))
np.save('date', np.zeros(1, 'M8[s]'))
np.savez('archive', a=[1])
)"));
    CHECK_FAILS(npy_info("object.npy"), FormatError, "Python objects");
    CHECK_FAILS(npy_info("text.npy"), FormatError, "strings (dtype '<U1')");
    CHECK_FAILS(npy_info("bytes.npy"), FormatError, "strings");
    CHECK_FAILS(npy_info("record.npy"), FormatError, "records");
    CHECK_FAILS(npy_info("date.npy"), FormatError, "dates");
    CHECK_FAILS((load_npy<int, 1>("archive.npz")), FormatError, "use load_npz");
}

TEST_CASE("a path that is not a readable file is refused") {
    const Scratch scratch;
    REQUIRE(mkfifo("pipe", 0600) == 0);
    CHECK_FAILS((load_npy<int, 1>("absent.npy")), IoError, "load_npy: 'absent.npy': No such file");
    CHECK_FAILS(npy_info("."), IoError, "not a regular file");
    CHECK_FAILS(npy_info("pipe"), IoError, "not a regular file");
    CHECK_FAILS(npy_info(std::string("a\0b", 3)), ValueError, "null character");
}
