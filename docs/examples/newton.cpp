// Finds the shape of a hanging chain of springs by Newton's method, with second derivatives of its energy.
#include <iostream>
#include <weft/weft.hpp>

int main() {
    using namespace weft;
    constexpr Index masses = 9;
    constexpr double stiffness = 400, rest_length = 0.08, weight = 1;

    // The x and y of each mass, on a straight line between the ends at (0, 0) and (1, 0).
    Array<double, 2> places(shape(masses, 2));
    slice(places, all, 0) = (arange<double>(masses) + 1) / (masses + 1);
    const auto springs = diff<0>(concatenate(Array<double, 2>{{0, 0}}, places, Array<double, 2>{{1, 0}}));
    const auto energy =
        stiffness / 2 * sum(square(norm<1>(springs) - rest_length)) + weight * sum(slice(places, all, 1));

    // All of these are expressions, which read `places` anew at each evaluation.
    const auto slope = flatten(std::get<0>(lazy_grad(energy, places)));
    std::vector<Expr<double, 1>> curvatures;
    for (Index k = 0; k < slope.size(); ++k)
        curvatures.emplace_back(flatten(std::get<0>(lazy_grad(slice(slope, k), places))));
    const auto step = reshape(solve(stack(curvatures), slope), places.shape());

    for (int round = 1; round <= 20 && item(norm(slope)) > 1e-11; ++round) {
        places -= step;
        std::cout << "round " << round << ": energy " << energy << ", force left " << norm(slope) << '\n';
    }
    std::cout << places << '\n';

    // At rest, the first spring carries half the weight, and all pull sideways alike.
    const auto pulls = stiffness * springs * (1 - rest_length / norm<1>(springs, keepdims));
    const bool balanced =
        std::abs(pulls.at(0, 1) + masses * weight / 2) < 1e-9 && item(stddev(slice(pulls, all, 0))) < 1e-9;
    return balanced ? 0 : 1;
}
