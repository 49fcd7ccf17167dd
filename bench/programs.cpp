// Weft's side of the gradients and the schedules.
#include "arrays.hpp"
#include "network.hpp"

namespace bench {
namespace {

template <std::size_t Depth>
void gradient(Problem& p) {
    const auto x = input<2>(p, 0), labels = input<2>(p, 1);
    std::vector<Layer> layers;
    for (std::size_t i = 2; i < p.inputs.size(); i += 2)
        layers.push_back({input<2>(p, i), input<1>(p, i + 1)});
    Array<float, 2> first_weights;
    const auto repeat = [&](long calls) {
        while (calls-- > 0) first_weights = std::get<0>(gradients<Depth>(x, labels, layers.data()));
    };
    p.measure(
        "weft", repeat, [&](long i) { return first_weights.data()[i]; }, sizeof(float));
}

void reaction(Problem& p) {
    const auto u = input<2>(p, 0), v = input<2>(p, 1);
    Array<float, 2> y = zeros_of<2>(p.shape), spread_u = y, spread_v = y, rate = y, next_u = y, next_v = y;
    const auto statements = [&](auto state) {
        const auto inner_u = inner(u), inner_v = inner(v);
        state(spread_u, laplacian(u));
        state(spread_v, laplacian(v));
        state(rate, inner_u * inner_v * inner_v);
        state(next_u, inner_u + 0.2 * spread_u - rate + 0.03 * (1 - inner_u));
        state(next_v, inner_v + 0.1 * spread_v + rate - 0.09 * inner_v);
        state(y, next_u - next_v);
    };
    Schedule step;
    statements([&](auto& destination, const auto& value) { step.add(destination, value); });
    p.time("weft", y.data(), [&] { step.run(); });
    p.time("assignments", y.data(),
           [&] { statements([](auto& destination, const auto& value) { destination = value; }); });
}

const bool added = solve({
    {"gradient", [](Problem& p) { p.inputs.size() == 6 ? gradient<2>(p) : gradient<8>(p); }},
    {"reaction", reaction},
});

}  // namespace
}  // namespace bench
