// The factorisations beside NumPy and SciPy, and by identities where signs or order are free.
#include <weft/linalg.hpp>

#include "science/parity.hpp"

using namespace weft;
using parity::Session;

namespace {

template <class T>
void cases(Session& session) {
    const auto a = session.input<T, 2>("a");
    const auto u = session.input<T, 1>("u");
    const auto p = session.input<T, 3>("p");
    const auto g = session.input<T, 3>("g");
    const auto h = session.input<T, 3>("h");
    const auto [q, r] = qr(p);
    const auto [permutation, lower, upper] = lu(p);
    const auto [spectrum, axes] = eigh(h);
    const auto [values, vectors] = eig(g);
    const auto [left, sizes, right] = svd(p);
    session.expect("np.linalg.cholesky(h)", cholesky(h));
    session.expect("p + 0", matmul(q, r));
    session.expect("abs(each(lambda x: np.linalg.qr(x)[1], p))", abs(r));
    session.expect("each(lambda x: scipy.linalg.lu(x)[0], p)", permutation);
    session.expect("each(lambda x: scipy.linalg.lu(x)[1], p)", lower);
    session.expect("each(lambda x: scipy.linalg.lu(x)[2], p)", upper);
    session.expect("np.linalg.eigvalsh(h)", eigvalsh(h));
    session.expect("h", matmul(axes * expand_dims<1>(spectrum), conj(matrix_transpose(axes))));
    session.expect("np.sort(abs(np.linalg.eigvals(g)))", sort(abs(eigvals(g))));
    session.expect("0 * g", (matmul(g, vectors) - vectors * expand_dims<1>(values)) / u.size());
    session.expect("np.ones(g.shape[:2])", norm<1>(vectors));
    session.expect("np.linalg.svd(p, compute_uv=False)", svdvals(p));
    session.expect("p", matmul(left * expand_dims<1>(sizes), right));
    session.expect("np.linalg.slogdet(g)", slogdet(g));
    session.expect("np.linalg.lstsq(g[0][:, :2], u, None)[0]", lstsq(slice(g, 0, all, range(0, 2)), u));
    session.expect("each(lambda x: np.linalg.lstsq(x[:2], a[:2], None)[0], g)",
                   lstsq(narrow<1>(g, 0, 2), narrow(a, 0, 2)));
    session.expect("np.linalg.solve(np.tril(g), p)", solve(g, p, Triangle::lower));
    session.expect("each(lambda x: np.linalg.solve(np.triu(x), u), g)", solve(g, u, Triangle::upper));
    session.expect("np.linalg.pinv(g[:, :2])", pinv(narrow<1>(g, 0, 2)));
    session.expect("np.array(1)", matrix_rank(outer(u, slice(a, 0))));
    session.expect("np.linalg.matrix_power(g / len(u), 5)", matrix_power(g / u.size(), 5));
    session.expect("np.linalg.matrix_power(g / len(u), -2) + np.eye(len(u))",
                   matrix_power(g / u.size(), -2) + matrix_power(g, 0));
    session.expect("np.stack([np.linalg.norm(p, kind, (1, 2)) for kind in ('fro', 'nuc', 2, 1, np.inf)])",
                   stack(matrix_norm(p), matrix_norm(p, Norm::nuclear), matrix_norm(p, Norm::spectral),
                         matrix_norm(p, Norm::one), matrix_norm(p, Norm::infinity)));
    session.expect("np.linalg.det(g / (3 * len(u)))", det(g / (3 * u.size())));
    session.expect("np.linalg.inv(g)", inverse(g));
    session.expect("np.linalg.solve(g, p)", solve(g, p));
}

}  // namespace

int main(int argc, char** argv) {
    return parity::run<float, double, std::complex<float>, std::complex<double>>(
        argc, argv, []<class T>(Session& session, T) { cases<T>(session); });
}
