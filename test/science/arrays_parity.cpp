// Making, indexing, statistics and signals, beside NumPy.
#include "science/parity.hpp"

using namespace weft;
using parity::Session;

namespace {

auto updated(const auto& x, const auto& update) {
    auto copy = eval(x);
    update(copy);
    return copy;
}

template <class T>
void of_any_type(Session& session) {
    const auto a = session.input<T, 2>("a");
    const auto b = session.input<T, 2>("b");
    const auto u = session.input<T, 1>("u");
    const auto v = session.input<T, 1>("v");
    const auto p = session.input<T, 3>("p");
    const auto holes = session.input<T, 2>("holes");
    const auto s = session.input<double, 1>("s");
    const auto m = session.input<bool, 2>("m");
    const auto i = session.input<Index, 1>("i");
    const auto j = session.input<Index, 2>("j");
    session.expect("np.where(m, b, a)", updated(a, [&](auto& y) { masked(y, m) = b; }));
    session.expect("np.where(m, a + v, a)", updated(a, [&](auto& y) { masked(y, m) += v; }));
    session.expect("assigned(u, i, v)", updated(u, [&](auto& y) { put(y, i, v); }));
    session.expect("assigned(a, i, v)", updated(a, [&](auto& y) { put<0>(y, i, v); }));
    session.expect("assigned(a, (i, j), b)", updated(a, [&](auto& y) { put<0, 1>(y, i, j, b); }));
    session.expect("assigned(a.T, (j, i), v).T",
                   updated(a, [&](auto& y) { put<0, 1>(transpose(y), j, i, v); }));
    session.expect("updated(a, lambda y: np.put_along_axis(y, j, b, 1))",
                   updated(a, [&](auto& y) { put_along_axis<1>(y, j, b); }));
    session.expect("p[:, i, j]", take<1, 2>(p, i, j));
    session.expect("updated(0 * a, lambda y: np.add.at(y, i, np.outer(v, v)))",
                   segment_sum(outer(v, v), i, u.size()));
    session.expect("np.full_like(a, 3) + np.ones_like(a)", full_like(a, 3) + ones_like(a) + zeros_like(a));
    session.expect("np.meshgrid(u, v, s)", meshgrid(u, v, s));
    session.expect("np.meshgrid(u, v, indexing='ij')", meshgrid(u, v, Indexing::ij));
    session.expect("np.diag(u)", diag(u));
    session.expect("np.diag(u, 2) + np.diag(u, -2)", diag(u, 2) + diag(u, -2));
    session.expect("np.diag(a, 1)", diag(a, 1));
    session.expect("np.tile(a, (2, 1, 3))", tile(a, {2, 1, 3}));
    session.expect("np.tile(p, 2)", tile(p, {2}));
    session.expect("np.repeat(p, 3, 1)", repeat<1>(p, 3));
    session.expect("np.repeat(a, abs(i) % 3, 1)", repeat<1>(a, abs(i) % 3));
    session.expect("np.repeat(a, 2)", repeat(a, 2));
    session.expect("np.moveaxis(p, 0, -1)", moveaxis<0, -1>(p));
    session.expect("np.moveaxis(p, 2, 0)", stack(unstack<2>(p)));
    session.expect(
        "np.tile(p, 2).reshape(*p.shape[:2], -1, 2).transpose(0, 3, 2, 1).reshape(2 * len(p), 1, -1)",
        rearrange<"b h (w k) -> (b k) 1 (w h)">(tile(p, {2}), extent<"k">(2)));
    session.expect("np.moveaxis(p, 2, 0).reshape(len(v), -1)", rearrange<"... w -> w (...)">(p));
    session.expect("u @ u", Tensor<T>(dot(u, u)));
    session.expect("(a.conj() * p).sum(-1)", vecdot(a, p));
    session.expect("np.tensordot(p, a)", tensordot(p, a));
    session.expect("np.tensordot(p, a.T, 1)", tensordot<1>(p, transpose(a)));
    session.expect("np.cross(np.stack([a, b, a * b], -1), np.stack([v, v * v, -v], -1))",
                   cross(stack<2>(a, b, a * b), stack<1>(v, v * v, -v)));
    session.expect("np.kron(a[:2], p[:, :2, :2])",
                   kron(narrow(a, 0, 2), slice(p, all, range(0, 2), range(0, 2))));
    session.expect("np.nansum(holes, 0)", nansum<0>(holes));
    session.expect("np.nanmean(holes, 1, keepdims=True)", nanmean<1>(holes, keepdims));
    session.expect("np.count_nonzero(a * m, 0)", count_nonzero<0>(a * m));
    session.expect("np.var(p, (0, 2), ddof=1)", var<0, 2>(p, Ddof{1}));
    session.expect("np.cov(a)", cov(a));
    session.expect("np.corrcoef(a + s)", corrcoef(a + s));
    session.expect("np.interp(3 * a.real, s, v)", interp(3 * real(a), s, v));
    session.expect("np.convolve(u, v)", convolve(u, v));
    session.expect("np.convolve(u, v, 'same')", convolve(u, v, Mode::same));
    session.expect("np.apply_along_axis(np.convolve, 1, p, v, 'valid')", convolve<1>(p, v, Mode::valid));
    session.expect("np.gradient(p, 0.5, axis=1)", gradient<1>(p, 0.5));
    session.expect("np.gradient(a, s, axis=1)", gradient<1>(a, s));
    session.expect("scipy.integrate.trapezoid(p, dx=0.5, axis=1)", trapezoid<1>(p, 0.5));
    session.expect("scipy.integrate.trapezoid(a, s)", trapezoid(a, s));
    session.expect("np.polyval(v[:5], a)", polyval(slice(v, range(0, 5)), a));
    session.expect("np.isclose(a, a + m, 0.1)", isclose(a, a + m, 0.1));
    session.expect("np.nan_to_num(holes, nan=3)", nan_to_num(holes, 3));
    session.expect("np.angle(a)", angle(a));
    session.expect("np.round(3 * a)", round(3 * a));
    session.expect("a / np.where(a == 0, 1, abs(a))", sign(a));
}

template <class T>
void of_real_types(Session& session) {
    const auto a = session.input<T, 2>("a");
    const auto b = session.input<T, 2>("b");
    const auto u = session.input<T, 1>("u");
    const auto v = session.input<T, 1>("v");
    const auto p = session.input<T, 3>("p");
    const auto holes = session.input<T, 2>("holes");
    const auto i = session.input<Index, 1>("i");
    session.expect("updated(u, lambda y: np.maximum.at(y, i, v))",
                   updated(u, [&](auto& y) { scatter_max(y, i, v); }));
    session.expect("updated(a, lambda y: np.minimum.at(y, i, v))",
                   updated(a, [&](auto& y) { scatter_min(y, i, v); }));
    session.expect("updated(0 * u - 99, lambda y: np.maximum.at(y, i, v))",
                   maximum(segment_max(v, i, u.size()), -99));
    session.expect("np.median(p, (0, 2))", median<0, 2>(p));
    session.expect("np.median(holes, 1, keepdims=True)", median<1>(holes, keepdims));
    session.expect("np.quantile(p, 0.3, 1)", quantile<1>(p, 0.3));
    session.expect("np.quantile(a, [0, 0.75, 1])", quantile(a, Array<double, 1>{0, 0.75, 1}));
    session.expect("np.nanmin(holes, 0)", nanmin<0>(holes));
    session.expect("np.nanmax(holes, 1)", nanmax<1>(holes));
    session.expect("np.histogram(a, 7)", histogram(a, 7));
    session.expect("np.histogram(holes, 4, (-1, 1))", histogram(holes, 4, -1, 1));
    session.expect("np.unique(np.round(holes))", unique(round(holes)));
    session.expect("np.unique(np.round(a), return_counts=True)", unique_counts(round(a)));
    session.expect("np.unique(np.round(u), True, True, True)", unique_all(round(u)));
    session.expect("np.unique(np.round(v), return_inverse=True)", unique_inverse(round(v)));
    session.expect("np.isin(np.round(3 * a), np.round(3 * u))", isin(round(3 * a), round(3 * u)));
    session.expect("np.trunc(3 * a) + np.signbit(b)", trunc(3 * a) + signbit(b));
    session.expect("np.copysign(a, b)", copysign(a, b));
    session.expect("np.logaddexp(a, b)", logaddexp(a, b));
    session.expect("scipy.special.gammaln(a)", lgamma(a));
    session.expect("a * np.exp(1j * b)", polar(a, b));
}

}  // namespace

int main(int argc, char** argv) {
    return parity::run<float, std::complex<double>, Index>(argc, argv, []<class T>(Session& session, T) {
        of_any_type<T>(session);
        if constexpr (!detail::ComplexElement<T>) of_real_types<T>(session);
    });
}
