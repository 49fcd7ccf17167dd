// The stiffness matrices of Laplace's equation on a mesh of tetrahedra, from batched Jacobians.
#include <iostream>
#include <weft/weft.hpp>

using namespace weft;

// From `points` [point, 3] and `elements` [element, 4], a 4x4 matrix for each element.
Array<double, 3> stiffness(const Array<double, 2>& points, const Array<Index, 2>& elements) {
    // The gradient of each corner's shape function on the reference tetrahedron.
    const Tensor<double, 3, 4> reference{{-1, 1, 0, 0}, {-1, 0, 1, 0}, {-1, 0, 0, 1}};
    const auto jacobians = matmul(reference, take<0>(points, elements));
    const auto gradients = matmul(inverse(jacobians), reference);
    const auto volumes = slice(abs(det(jacobians)) / 6, all, newaxis, newaxis);
    return volumes * matmul(matrix_transpose(gradients), gradients);
}

int main() {
    // The unit cube, cut into cells, and each cell into the six tetrahedra around its diagonal.
    constexpr Index cells = 16, side = cells + 1, x = side * side, y = side, z = 1;
    const auto numbers = eval(arange(side * side * side));
    const Array<double, 2> points =
        cast<double>(slice(numbers, all, newaxis) / Array<Index, 1>{x, y, z} % side) / cells;
    const Array<Index, 2> corners{{0, x, x + y, x + y + z}, {0, x, x + z, x + y + z},
                                  {0, y, y + x, x + y + z}, {0, y, y + z, x + y + z},
                                  {0, z, z + x, x + y + z}, {0, z, z + y, x + y + z}};
    const auto first = range(none, -1);
    const auto origins = slice(reshape(numbers, side, side, side), first, first, first, newaxis, newaxis);
    const Array<Index, 2> elements = reshape(origins + corners, -1, 4);

    const Array<double, 3> k = stiffness(points, elements);

    // The energy of the field u = x + 2y + 3z is its squared gradient times the volume.
    const auto u = take<0>(matmul(points, Array<double, 1>{1, 2, 3}), elements);
    const double energy = item(einsum<"ei,eij,ej->">(u, k, u));

    // Assembled, an inner point's row is the seven-point stencil, whose centre is 6 times a cell's side.
    Array<double, 3> assembled(shape(side, side, side));
    scatter_add<0>(flatten(assembled), elements, diagonal<1, 2>(k));
    const auto inner = range(1, -1);
    const double error = item(max(abs(slice(assembled, inner, inner, inner) - 6.0 / cells)));

    std::cout << k.shape()[0] << " elements\nenergy: " << energy << " (exactly 14)\n"
              << "greatest error of the assembled diagonal: " << error << '\n';
    return std::abs(energy - 14) < 1e-9 && error < 1e-12 ? 0 : 1;
}
