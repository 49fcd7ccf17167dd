// Finds the five greatest values along a middle axis, and returns their flat positions in the original array.
#include "example.hpp"

using namespace weft;

Array<Index, 3> top_k(const Array<float, 3>& x) {
    const auto [batch, length, channels] = x.shape().extents();
    const auto lanes = transpose<0, 2, 1>(x);
    const auto [values, best] = topk<-1>(lanes, 5);
    const auto flat = reshape(arange(batch * channels), batch, channels, 1) * length + best;
    return transpose_indices<0, 2, 1>(flat, lanes.shape());
}

int main(int argc, char** argv) {
    const Example example(argc, argv);
    example.run([x = example.input<3>("x")] { return top_k(x); });
}
