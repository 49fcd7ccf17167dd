// Weft's side of the workloads on `Expr`, on several destinations and on `eval` of each step.
#include "arrays.hpp"

namespace bench {
namespace {

/// The chain is built anew in each call, by both.
void six_steps(Problem& p) {
    const auto a = input<1>(p, 0), b = input<1>(p, 1), c = input<1>(p, 2), d = input<1>(p, 3),
               e = input<1>(p, 4);
    auto y = zeros_of<1>(p.shape);
    p.time("weft", y.data(), [&] {
        Expr<float, 1> h = a * b;
        const Expr<float, 1> other = c * d;
        h += other;
        h -= e;
        h *= a;
        h += b;
        y = h;
    });
    p.time("typed", y.data(), [&] { y = (a * b + c * d - e) * a + b; });
}

void adam(Problem& p) {
    const auto g = input<1>(p, 1);
    const auto time = [&](const char* variant, const auto& step) {
        auto w = input<1>(p, 0), m = zeros_of<1>(p.shape), v = m;
        const auto repeat = [&](long calls) {
            while (calls-- > 0) step(w, m, v);
        };
        p.measure(
            variant, repeat, [&](long i) { return w(i); }, sizeof(float));
    };
    time("weft", [&](auto& w, auto& m, auto& v) {
        const Expr<float, 1> next_m = 0.9 * m + 0.1 * g, next_v = 0.999 * v + 0.001 * square(g);
        assign(into(w, m, v), w - 0.001 * next_m / (sqrt(next_v) + 1e-8), next_m, next_v);
    });
    time("assignments", [&](auto& w, auto& m, auto& v) {
        m = 0.9 * m + 0.1 * g;
        v = 0.999 * v + 0.001 * square(g);
        w -= 0.001 * m / (sqrt(v) + 1e-8);
    });
}

void eager_stencil(Problem& p) {
    const auto u = input<2>(p, 0);
    const auto low = range(none, -2), mid = range(1, -1), high = range(2, none);
    auto y = zeros_of<2>(p.shape);
    p.time("weft", y.data(), [&] {
        const auto vertical = eval(slice(u, low, mid) + slice(u, high, mid));
        const auto horizontal = eval(slice(u, mid, low) + slice(u, mid, high));
        const auto spread = eval(vertical + horizontal - 4 * inner(u));
        view(y) = inner(u) + 0.1 * spread;
    });
    p.time("fused", y.data(), [&] { y = inner(u) + 0.1 * laplacian(u); });
}

/// Builds the chain, differentiates it, plans that and runs it.
void deep(Problem& p) {
    const auto x = input<1>(p, 0);
    auto y = zeros_of<1>(p.shape);
    p.time("weft", y.data(), [&] {
        release_memory();
        Expr<float, 1> h = x;
        for (long step = 0; step < p.sizes[0]; ++step) h += x;
        view(y) = std::get<0>(grad(sum(h), x));
    });
}

const bool added =
    solve({{"six_steps", six_steps}, {"adam", adam}, {"eager_stencil", eager_stencil}, {"deep", deep}});

}  // namespace
}  // namespace bench
