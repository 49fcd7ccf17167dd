// Saves arrays of every element type to a folder, or checks that they load from it. An earlier release does
// the first, and this one the second.
#include <weft/io/npy.hpp>
#include <weft/io/npz.hpp>

using namespace weft;

namespace {

template <class T, std::size_t Rank>
bool is_kept(const std::string& stem, Array<T, Rank> x) {
    for (Index k = 0; k < x.size(); ++k) x.data()[k] = static_cast<T>(static_cast<float>(k * k % 101));
#ifdef SAVES
    save_npy(stem + ".npy", x);
    save_npz(stem + ".npz", named("x", x), named("größe/1", x));
    save_npz(stem + "_small.npz", compressed, named("x", x));
    return true;
#else
    const auto is_same = [&](const Array<T, Rank>& loaded) {
        return loaded.shape() == x.shape() && std::equal(x.begin(), x.end(), loaded.begin());
    };
    return is_same(load_npy<T, Rank>(stem + ".npy")) &&
           is_same(load_npz<T, Rank>(stem + ".npz", "größe/1")) &&
           is_same(load_npz<T, Rank>(stem + "_small.npz", "x"));
#endif
}

template <class... T>
bool are_kept(const std::string& folder) {
    int count = 0;
    const auto stem = [&] { return folder + "/" + std::to_string(++count); };
    return (is_kept(stem(), Array<T, 3>(shape(3, 5, 7))) && ...) && is_kept(stem(), Array<double, 0>()) &&
           is_kept(stem(), Array<float, 2>(shape(0, 4)));
}

}  // namespace

int main(int, char** argv) {
    return are_kept<bool, std::int8_t, std::int16_t, std::int32_t, std::int64_t, std::uint8_t, std::uint16_t,
                    std::uint32_t, std::uint64_t, float16, float, double, std::complex<float>,
                    std::complex<double>>(argv[1])
               ? 0
               : 1;
}
