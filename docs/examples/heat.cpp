// Fifty steps of the heat equation on a grid with periodic edges.
#include "example.hpp"

using namespace weft;

Array<float, 2> heat(Array<float, 2> u) {
    Array<float, 2> next;
    for (int step = 0; step < 50; ++step) {
        next = u + 0.2 * (roll<0>(u, 1) + roll<0>(u, -1) + roll<1>(u, 1) + roll<1>(u, -1) - 4 * u);
        swap(u, next);
    }
    return u;
}

int main(int argc, char** argv) {
    const Example example(argc, argv);
    example.run([u = example.input<2>("u")] { return heat(u); });
}
