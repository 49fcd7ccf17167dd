// Checks the shapes of a factorisation, and builds its stage.
#include <algorithm>
#include <weft/core/errors.hpp>

#include "linalg/gradients.hpp"
#include "linalg/routines.hpp"

namespace weft::detail {
namespace {

/// A BLAS starts threads of its own for matrices from about this size. So those go one by one, and only
/// smaller ones are shared out among TBB's threads.
constexpr Index least_threaded_elements = 64 * 64;

/// LAPACK counts in 32 bits, and a workspace may be several times the matrix.
constexpr double most_counted = std::numeric_limits<std::int32_t>::max();
constexpr double most_squares_of_workspace = 6;
/// Row numbers are passed on as elements.
constexpr Index most_numbered_rows = Index{1} << std::numeric_limits<float>::digits;

/// `Passes` is roughly how many eliminations the routine is worth.
template <int Passes>
double cycles(double rows, double columns) {
    constexpr double per_call = 500, per_element = 8, per_multiplication = 0.15;
    return Passes *
           (per_call + rows * columns * (per_element + per_multiplication * std::min(rows, columns)));
}

/// In the order of `Factorisation`.
constexpr ExternalFunction functions[] = {
    {"cholesky", call_lapack, cycles<1>, false, factorisation_gradients},
    {"qr", call_lapack, cycles<2>},
    {"qr", call_lapack, cycles<2>, true},
    {"lu", call_lapack, cycles<1>},
    {"eigh", call_lapack, cycles<16>},
    {"eigvalsh", call_lapack, cycles<8>, false, factorisation_gradients},
    {"eig", call_lapack, cycles<64>},
    {"eigvals", call_lapack, cycles<32>},
    {"svd", call_lapack, cycles<32>},
    {"svdvals", call_lapack, cycles<12>, false, factorisation_gradients},
    {"slogdet", call_lapack, cycles<1>, false, factorisation_gradients},
    {"lstsq", call_lapack, cycles<24>},
    {"solve", call_lapack, cycles<1>, true, factorisation_gradients},
    {"solve", call_lapack, cycles<1>, true, factorisation_gradients},
};

Operand by_columns(Operand matrices) {
    const Index last = matrices.rank() - 1;
    std::swap(matrices.extents[last], matrices.extents[last - 1]);
    std::swap(matrices.strides[last], matrices.strides[last - 1]);
    return matrices;
}

Index length_of(Factorisation which, Index m, Index n, Index sides) {
    using enum Factorisation;
    const Index k = std::min(m, n);
    switch (which) {
        case cholesky: return n * n;
        case qr: return k * (n + m + 1);
        case qr_basis: return (m - 1) * n;
        case lu: return m + k * (m + n);
        case eigh:
        case eig: return n + n * n;
        case svd: return k + k * (m + n);
        case eigvalsh:
        case eigvals:
        case svdvals: return k;
        case slogdet: return 2;
        default: return n * sides;
    }
}

}  // namespace

Operand make_factorisation(Factorisation which, const Operand& a, const Operand* b) {
    using enum Factorisation;
    const ExternalFunction& function = functions[static_cast<std::size_t>(which)];
    const Index m = a.extents[a.rank() - 2], n = a.extents.back(), sides = b ? b->extents.back() : 0;
    const bool takes_any_shape =
        which == qr || which == qr_basis || which == lu || which == svd || which == svdvals || which == lstsq;
    if (m != n && !takes_any_shape)
        fail<ShapeError>(function.name, ": the matrices of shape ", a.extents, " are not square");
    if (b && b->extents[b->rank() - 2] != m)
        fail<ShapeError>(function.name, ": matrices of shape ", a.extents,
                         " do not fit right sides of shape ", b->extents);

    const auto longer = static_cast<double>(std::max(m, n)), shorter = static_cast<double>(std::min(m, n));
    const double squares = which == eigh || which == svd ? most_squares_of_workspace : 1;
    if (std::max(longer * std::max({shorter, static_cast<double>(sides), 1.0}), squares * shorter * shorter) >
            most_counted ||
        (which == lu && m > most_numbered_rows))
        fail<ShapeError>(function.name, ": the matrices of shape ", a.extents,
                         " are too large for LAPACK's 32-bit integers");

    ElementType type = a.source.type;
    if ((which == eig || which == eigvals) && type < ElementType::complex64)
        type = type == ElementType::float32 ? ElementType::complex64 : ElementType::complex128;
    const Operand inputs[] = {by_columns(a), by_columns(b ? *b : a)};
    return make_external({&function, static_cast<Index>(which)}, type, length_of(which, m, n, sides),
                         {inputs, b ? 2U : 1U}, m * std::max(n, sides) >= least_threaded_elements);
}

}  // namespace weft::detail
