// An array prints as NumPy prints it.
#include <sstream>
#include <weft/ops/arithmetic.hpp>

#include "expect.hpp"
#include "io/elements.hpp"

using namespace weft;

namespace {

std::string printed(const auto& e) { return (std::ostringstream() << e).str(); }

/// Prints a file of any element type and rank, without a template for each.
std::string printed_file(const std::string& path) {
    const NpyInfo info = npy_info(path);
    auto type = detail::ElementType::boolean;
    while (name_of(type) != info.dtype) type = static_cast<detail::ElementType>(static_cast<int>(type) + 1);
    const detail::FileArray array = detail::read_npy(path, {type, std::ssize(info.shape), false});
    const detail::Source source{array.elements,
                                array.elements.get(),
                                0,
                                detail::Source::Kind::memory,
                                type,
                                static_cast<std::uint8_t>(detail::traits_of(type).size)};
    std::ostringstream out;
    detail::print_array(out, {source, array.extents, array.strides});
    return out.str();
}

}  // namespace

TEST_CASE("expressions and views print in NumPy's layout") {
    const Array<double, 2> a{{1, 2.5}, {-3, 40}};
    CHECK(printed(a) == "[[ 1.   2.5]\n [-3.  40. ]]");
    CHECK(printed(a * 2) == "[[ 2.  5.]\n [-6. 80.]]");
    CHECK(printed(view(a.data() + 3, shape(2), {-2})) == "[40.   2.5]");
    CHECK(printed(InlineTensor<std::int8_t, 2>{65, -1}) == "[65 -1]");
    CHECK(printed(Array<bfloat16, 1>{0.1, 3}) == "[0.1 3. ]");
    CHECK(printed(view(a.data(), shape(Index{1} << 40), {0})) == "[1. 1. 1. ... 1. 1. 1.]");
}

TEST_CASE("16-bit floats print with the fewest digits, at both ends of their range") {
    CHECK(printed(Array<float16, 1>{6e-8, 0.1}) == "[6.e-08 1.e-01]");
    CHECK(printed(Array<bfloat16, 1>{1e-40, 3e38}) == "[9.e-41 3.e+38]");
}

TEST_CASE("arrays of every element type print exactly as in NumPy") {
    const Scratch scratch;
    // NumPy's releases differ on when large float16 and float32 values take an exponent.
    REQUIRE(numpy(R"(
import os
random = np.random.default_rng(1)
arrays = []
for code in 'b1 i1 i2 i4 i8 u1 u2 u4 u8 f2 f4 f8 c8 c16'.split():
    for shape in (), (1,), (40,), (2, 0), (3, 12), (2, 2, 9), (1001,), (7, 200), (200, 6), (8, 7, 2, 9):
        for scale in (1, 1e-6, 100) + ((1e12,) if code in ('f8', 'c16') + ('f4', 'c8') * len(shape) else ()):
            values = random.normal(size=shape) + (1j * random.normal(size=shape) if code[0] == 'c' else 0)
            values = values * scale
            if code[0] in 'biu':
                values = np.asarray(values * scale).astype('i8')
            arrays.append(np.asarray(values).astype(code))
            if code[0] in 'fc' and scale == 1:
                arrays.append(np.asarray(np.round(values, 2)).astype(code))
special = [0.0, -0.0, 1.0, 0.1, 1e-5, 0.999999999, np.nan, np.inf, -np.inf]
for code in 'f2', 'f4', 'f8':
    arrays += [np.array(x, code) for x in special] + [np.array([x, y], code) for x in special for y in special]
arrays += [np.array(complex(x, y)) for x in special for y in special]
arrays += [np.array([complex(x, y), 0.25]) for x in special for y in special]
arrays += [np.array(x) for x in (1e15, 1e16, 1e300, [1e300, 1], [5e-324], [99999999.5], [1e8], [-2**63], [2**64 - 1])]
os.mkdir('arrays')
for number, array in enumerate(arrays):
    np.save(f'arrays/{number}', array)
    with open(f'{number}', 'w') as text:
        text.write(str(array))
)"));
    int count = 0;
    for (const auto& entry : std::filesystem::directory_iterator("arrays")) {
        CAPTURE(npy_info(entry.path()).dtype);
        CHECK(printed_file(entry.path()) == contents_of(entry.path().stem()));
        ++count;
    }
    CHECK(count > 900);
}
