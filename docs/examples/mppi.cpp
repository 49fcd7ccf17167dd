// One step of a sampling (MPPI) controller: rolls out noisy plans, scores them on a cost map, and blends
// them.
#include "example.hpp"

using namespace weft;

constexpr float dt = 0.05f, most_change = 0.15f, cells_per_metre = 20, temperature = 0.1f;

// `plan` is [speed or turn, step], and `noise` is [speed or turn, step, trajectory].
Array<float, 2> mppi(const Array<float, 2>& plan, const Array<float, 3>& noise,
                     const Array<float, 2>& cost_map) {
    const auto controls = slice(plan, all, all, newaxis) + noise;
    const auto accelerate = [](float last, float wanted) {
        return std::clamp(wanted, last - most_change, last + most_change);
    };
    const auto speed = scan<0>(accelerate, 0.0f, slice(controls, 0));
    const auto heading = cumsum<0>(slice(controls, 1) * dt);
    const auto x = cumsum<0>(speed * cos(heading) * dt);
    const auto y = cumsum<0>(speed * sin(heading) * dt);

    const Index side = cost_map.shape()[0];
    const auto cell = [&](const auto& metres) {
        return cast<Index>(clip(metres * cells_per_metre + side / 2, 0, side - 1));
    };
    const auto cost =
        mean<0>(take(cost_map, cell(y) * side + cell(x))) + hypot(slice(x, -1) - 3, slice(y, -1) - 1);
    return plan + matmul(noise, softmax(-cost / temperature));
}

int main(int argc, char** argv) {
    const Example example(argc, argv);
    const auto plan = example.input<2>("plan"), cost_map = example.input<2>("cost_map");
    const auto noise = example.input<3>("noise");
    example.run([&] { return mppi(plan, noise, cost_map); });
}
