// Groups the digits around ten centres by k-means.
#include "example.hpp"

using namespace weft;

Array<float, 2> kmeans(const Array<float, 2>& x) {
    Array<float, 2> centres = slice(x, range(none, 10));
    for (int step = 0; step < 20; ++step) {
        const auto nearest = argmin<1>(sum<2>(square(slice(x, all, newaxis) - centres)));
        const auto members = eval(cast<float>(nearest == slice(arange(10), all, newaxis)));
        centres = matmul(members, x) / sum<1>(members, keepdims);
    }
    return centres;
}

int main(int argc, char** argv) {
    const Example example(argc, argv);
    example.run([x = example.input<2>("x")] { return kmeans(x); });
}
