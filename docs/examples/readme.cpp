// The README's example: one layer of a network, as one fused loop.
#include <iostream>
#include <weft/weft.hpp>

int main() {
    using namespace weft;
    const Array<float, 2> x{{1, 2, 3}, {4, 5, 6}};  // [features, samples]
    const Array<float, 2> w{{1, -1}, {2, 1}};       // [features, outputs]
    const Array<float, 1> bias{-10, 0.5};

    const auto y = relu(matmul(transpose(x), w) + bias);  // nothing runs yet
    std::cout << explain(y) << y << '\n';
}
